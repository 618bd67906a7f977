<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>org.seqlattice</groupId>
    <artifactId>seqlattice-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>seqlattice-parma-signatures</artifactId>
  <description>Stand-ins for the Parma classes that the drop-in is compiled and tested against. Not shipped</description>

  <properties>
    <module.name>org.seqlattice.parma.signatures</module.name>
  </properties>
</project>
