apiVersion: precast.dev/v1alpha1
kind: Precast
metadata:
  name: precast
  annotations:
    config.kubernetes.io/function: |
      container:
        image: localhost/precast
        network: true
        envs:
        - AWS_ACCESS_KEY_ID
        - AWS_SECRET_ACCESS_KEY
        - AWS_SESSION_TOKEN
        - AWS_REGION
        - AWS_ENDPOINT_URL
spec:
  sealing:
    seed: /precast/seal-seed
    # A container sees no files. This is a demo: replace it with your cluster's.
    certificate: |
      -----BEGIN CERTIFICATE-----
      MIIFZzCCA0+gAwIBAgIURJZwyPnvOUF4nJfVpmy3gv7PwqQwDQYJKoZIhvcNAQEL
      BQAwQjEQMA4GA1UECgwHcHJlY2FzdDEuMCwGA1UEAwwlRGVtbyBvbmx5OiBub2Jv
      ZHkgaGFzIHRoZSBwcml2YXRlIGtleTAgFw0yNjEyMjUwNjE3MDhaGA8yMTI2MTIw
      MTA2MTcwOFowQjEQMA4GA1UECgwHcHJlY2FzdDEuMCwGA1UEAwwlRGVtbyBvbmx5
      OiBub2JvZHkgaGFzIHRoZSBwcml2YXRlIGtleTCCAiIwDQYJKoZIhvcNAQEBBQAD
      ggIPADCCAgoCggIBAOl+FRkeipL0qStHC8ar8Zjf3x+z8XB9KOPpVL6JoGEh7Mru
      3eCWpqWnavcLGyV3a2cwUY9fLFtWa4QCSAkblYXnDBTUVD7jHpPvLJJae9UV/H6G
      42VveWiZ3DpQkdtnUn+fi858ISwGB4PKPi+OMmQL9m316uj4h5YwRzQ0TkN/bAia
      5rGBzBy3YaCocaUcUsHvihpGLjbdwXsD5qma4JI1wh+xSKrMLDQ2TKv8nx5EQGgz
      ycEhD1SpxRRmGl0HsiAR1CRyE0yyaBb9QpCGc4N2E4CaLciYtYCwVq08SBcuFPCS
      2p8CMTI5x92g27edTcVJoBgwGt9d4g8Ii0ThuheBgVdTvsBpV7afM2Fi7xYiBHxG
      hl731F8q+6mR3RuV1l1lgm+olGVZKSHWZnWc54Tabg2jIiFDPVWBo4XoJ1DwvC6w
      UjX6XduaUNG9zxQXX2yC/C6iZqveMoe5PCd/AI8BJ7JgJ8FOsiV9DmNJjqUt35v0
      sDXVlYSU3N0MlISyjYFs5CgIPrTM05gbhbp9j719Acf+1QedS6A5lytkoyTH/xt3
      G7I7QDiMS3xXPwlJtUbUVtk/0TsQErKMDwjQ5Gx4015VRBNLz4NvAHoLJnDrm47a
      96nNjICDGtXsJLPI9L0z8YdOKANHkr2kNkCauB5JXv73DESHX2OOr4+95EQNAgMB
      AAGjUzBRMB0GA1UdDgQWBBSEyyA4W8ntw/kNtPBeHhbj3/jqXTAfBgNVHSMEGDAW
      gBSEyyA4W8ntw/kNtPBeHhbj3/jqXTAPBgNVHRMBAf8EBTADAQH/MA0GCSqGSIb3
      DQEBCwUAA4ICAQDIvLQyrSjDAF1pxFOkSBKWETWp8xj8Ui9H2cVqQv8LiGIHO3zK
      Zv9ZJ13JUJ+9RsXAR+pshcGjqq5UtRzALEZlnTf0OY/4lqga834d5H0OcYdI3hkV
      N3EKBOfSdFOA7Bzj0nh5oFSy4pw28dfgtat4p8N2wMAsZ8iESKGD5iZbR+ObBLFk
      8y1DaaZulLVH0Mfpd1C9nasMw1WZDHZtsl/cvnMRWKomr9JilR206YdWX2EmgOv8
      OoWdXkZHfnSFJt/HuTI/wD0td0BHHPcHR2Cb/CkvrlDDe99fmxPB9GKJBInzjQ3s
      N4xVDVha4TJySwqUfkQOTkAJxre3A2VhUiFCJMZYkbR1D0047jRXYBGiOn5D5Okv
      1ofyI4fcLHwPI/lPVAya1Hyb8J54FvZBFSGmAvJZMpVBtFgCLG7m1hex6iSWjaD+
      TQpo+BhzFlGz/3Efubk6NyZwOqYLnFpYpcjp7tl9/SJJTjMykJ4S84RAXmvR13Mb
      Nf3mymcX5RddWqTFgH1K8M+INDBG36PIKjkgVuqxy8wC5UxVIiumqgFkGomudhsk
      0NaffH5pL4Qj1wB/9S/zJlciCkovEtCMQjcuhu7lgo92z2VLeBLCB+tqIMYDMBcL
      QHrdT01YVuLXRBN6boLSQgZZFb2HWl1Z+puOzp5iIIc8NhGNzFann14hEg==
      -----END CERTIFICATE-----
