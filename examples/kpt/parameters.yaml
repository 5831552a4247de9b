# Stands in for AWS Parameter Store. These values are made up; never commit real ones.
- Name: /precast/seal-seed
  Type: SecureString
  Value: a-demo-seed-that-is-public-and-so-protects-nothing
- Name: /blog/db/password
  Type: SecureString
  Value: demo-db-password
