<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>org.seqlattice</groupId>
    <artifactId>seqlattice-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>seqlattice-benchmarks</artifactId>
  <description>JMH benchmarks, which make bench runs</description>

  <properties>
    <module.name>org.seqlattice.benchmarks</module.name>
    <jmh.version>1.37</jmh.version>
    <maven.install.skip>true</maven.install.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.seqlattice</groupId>
      <artifactId>seqlattice-parma</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.seqlattice</groupId>
      <artifactId>seqlattice-parma-signatures</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.seqlattice</groupId>
      <artifactId>seqlattice-mallet</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>cc.mallet</groupId>
      <artifactId>mallet</artifactId>
      <version>2.0.8</version>
    </dependency>
    <dependency>
      <groupId>org.openjdk.jmh</groupId>
      <artifactId>jmh-core</artifactId>
      <version>${jmh.version}</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <annotationProcessorPaths>
            <path>
              <groupId>org.openjdk.jmh</groupId>
              <artifactId>jmh-generator-annprocess</artifactId>
              <version>${jmh.version}</version>
            </path>
          </annotationProcessorPaths>
          <compilerArgs combine.children="append">
            <!-- JMH's processor claims no annotations, and MALLET's dependencies name jars that are not there. -->
            <arg>-Xlint:-processing,-path</arg>
          </compilerArgs>
        </configuration>
      </plugin>
      <plugin>
        <!-- Only other people's jars: the driver chooses which of ours come first. -->
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <goals>
              <goal>build-classpath</goal>
            </goals>
            <configuration>
              <excludeGroupIds>org.seqlattice</excludeGroupIds>
              <includeScope>runtime</includeScope>
              <outputFile>${project.build.directory}/classpath</outputFile>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
