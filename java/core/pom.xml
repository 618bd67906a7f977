<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>org.seqlattice</groupId>
    <artifactId>seqlattice-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>seqlattice</artifactId>
  <description>The Java API, with the native library inside</description>

  <properties>
    <module.name>org.seqlattice</module.name>
    <repository.root>${project.basedir}/../..</repository.root>
  </properties>

  <build>
    <resources>
      <resource>
        <directory>src/main/resources</directory>
        <filtering>true</filtering>
      </resource>
      <resource>
        <directory>${repository.root}/target/natives</directory>
        <targetPath>org/seqlattice/natives</targetPath>
      </resource>
    </resources>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <version>3.5.0</version>
        <executions>
          <execution>
            <id>natives</id>
            <phase>generate-resources</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <executable>make</executable>
              <workingDirectory>${repository.root}</workingDirectory>
              <commandlineArgs>--silent natives</commandlineArgs>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
