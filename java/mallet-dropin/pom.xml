<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>org.seqlattice</groupId>
    <artifactId>seqlattice-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>seqlattice-mallet-dropin</artifactId>
  <description>Drop-ins for MALLET's entropy and likelihood classes</description>

  <properties>
    <module.name>org.seqlattice.mallet.dropin</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.seqlattice</groupId>
      <artifactId>seqlattice-mallet</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>cc.mallet</groupId>
      <artifactId>mallet</artifactId>
      <version>${mallet.version}</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <compilerArgs combine.children="append">
            <!-- MALLET's dependencies name jars that are not there, and MALLET 2.1 is built for Java 17. -->
            <arg>-Xlint:-path,-classfile</arg>
          </compilerArgs>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
