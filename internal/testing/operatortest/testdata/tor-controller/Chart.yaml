# A stand-in, with only what a migration touches.
apiVersion: v2
name: tor-controller
version: 0.0.0
