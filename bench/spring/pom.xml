<?xml version="1.0" encoding="UTF-8"?>
<!-- What the Spring Kafka peer needs on its class path. peers.py compiles it. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>ackline</groupId>
  <artifactId>bench-spring</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <properties>
    <spring-kafka.version>4.2.0</spring-kafka.version>
  </properties>
  <dependencies>
    <dependency>
      <groupId>org.springframework.kafka</groupId>
      <artifactId>spring-kafka</artifactId>
      <version>${spring-kafka.version}</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <version>1.7.36</version>
    </dependency>
  </dependencies>
</project>
