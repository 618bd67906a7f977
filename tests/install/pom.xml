<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>org.example</groupId>
  <artifactId>user</artifactId>
  <version>1</version>

  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <maven.compiler.source>8</maven.compiler.source>
    <maven.compiler.target>8</maven.compiler.target>
    <exec.mainClass>JniExample</exec.mainClass>
  </properties>

  <!-- The example needs only seqlattice.jar, which each of these must bring along. -->
  <dependencies>
    <dependency>
      <groupId>org.seqlattice</groupId>
      <artifactId>seqlattice-parma</artifactId>
      <version>@VERSION@</version>
    </dependency>
    <dependency>
      <groupId>org.seqlattice</groupId>
      <artifactId>seqlattice-mallet</artifactId>
      <version>@VERSION@</version>
    </dependency>
  </dependencies>
</project>
