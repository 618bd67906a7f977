<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>org.seqlattice</groupId>
    <artifactId>seqlattice-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>seqlattice-parma</artifactId>
  <description>A drop-in for Parma's BackoffConditionalEditModel</description>

  <properties>
    <module.name>org.seqlattice.parma</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.seqlattice</groupId>
      <artifactId>seqlattice</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.seqlattice</groupId>
      <artifactId>seqlattice-parma-signatures</artifactId>
      <version>${project.version}</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>
</project>
