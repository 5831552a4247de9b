# A stand-in, with only what the migration guide touches.
apiVersion: v2
name: aws-ssm
version: 0.0.0
