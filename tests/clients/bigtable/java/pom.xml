<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>rowboat</groupId>
  <artifactId>bigtable-driver</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>com.google.cloud</groupId>
      <artifactId>google-cloud-bigtable</artifactId>
      <version>2.84.0</version>
    </dependency>
    <dependency>
      <groupId>com.google.zetasketch</groupId>
      <artifactId>zetasketch</artifactId>
      <version>0.1.0</version>
    </dependency>
  </dependencies>
</project>
