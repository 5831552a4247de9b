# A stand-in, with only what a migration touches.
apiVersion: v2
name: aws-ssm
version: 0.0.0
