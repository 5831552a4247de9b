# Stands in for AWS Parameter Store. These values are made up; never commit real ones.
- Name: /precast/seal-seed
  Type: SecureString
  Version: 1
  Value: a-demo-seed-that-is-public-and-so-protects-nothing
- Name: /news/db/password
  Type: SecureString
  Version: 1
  Value: demo-db-password
