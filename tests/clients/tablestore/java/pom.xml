<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>rowboat</groupId>
  <artifactId>tablestore-driver</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>com.aliyun.openservices</groupId>
      <artifactId>tablestore</artifactId>
      <version>5.17.10</version>
    </dependency>
  </dependencies>
</project>
