apiVersion: bitnami.com/v1alpha1
kind: SealedSecret
metadata:
  name: smtp
  namespace: shop
  annotations:
    aws-iam/role-arn: arn:aws:iam::123456789012:role/shop
    aws-ssm/aws-param-name: /shop/smtp
    aws-ssm/aws-param-type: StringList
    precast.dev/key-fingerprint: SHA256:kRaXgKCtmK6CBM6dXla8MllHo13DTiFoNI6UtO7ec0c
    precast.dev/owner: Secret/smtp
    precast.dev/sealed-for: shop/smtp
    precast.dev/source-hash: v1:e56eb17c33ea80e6775d34599d6827c36dbc1cc72abd248453a0293f48a096ee
  labels:
    app.kubernetes.io/managed-by: precast
spec:
  encryptedData:
    StringList: AQAYWgHv2cYVXs6eYJbgD1VUNojE6bNWJ2xkZLrhOFour+RfPsioZlcil++9obrK0SbY05Kg4Vs/NqkDgHizDgybIw7vWszCn+B4eoh7OBIrz82uunE62gp2CItpx7dsjAQxLlNDO3mBFooLVn1uH87ngYcYt6F5Hhua0W0Sljv2WvN4vGSg3RlIEO7R7vcswqtQvNn9/wigzXdE++c81vNB2Gwnf4mqzZQMWT/tX8Q1HmxgU/PhYRTXNijRXMFD/t5TyU4BGKvM5NaIi0K90J5Hg5gPw9HiGGUh2X0gHMAovrSuSbb6CewvYY6rPPP4b47nYn1Ttt0Zlt3qlDPXpZAItXcM1R/pk81XT6gvCdb3SCSHmo0cQ45wKOyceGJ+RbJS7h8pwgZE1gQn+Q+T
    host: AQBIscJpNuiOcdG8aDjiMXZwQNNIR6lIFNT/Sjbm31h9ZINqaDy8CWZVrWpsmwvQSiDNA9y/x+8+znXZgE7gEJmEKwtZTK0v0lR5p2QlLanYVxKxz3D/PWomw2hBhfWwJwgbJdIEjEzMYPOc78/WXgbPVmrvz9OelEzZyqTX2FD4r/vmLuraIFOMdde0b04BQz7BxLpjqKiM8Sjw0OleVYxDpHHiKVdabqOZawRkPxRn5RK+seZNvIX/SHWaeHzzz6bGdAGpnI6LBMzT7wfbGkUFHbBQhcF26/KqtZSttBwieV686eTRs52t1BMS0ST5YS2zI+qKd2NWVIl4+6RN9vpdwtXnGpTar13fQVx/DPOzPa8mi1xnibRRWl04Uyr80+g=
    port: AQCVeYJKYHCx0nB37HR/pnvPmPbbdE9+qGWciLTnrt6wBKWsm2MZvGbx22B6lchNrpAmCQYuKs2E1skooNqxJnx+NIEP6t/QX6nf4uXjvni7auO4yOBBuxiiaKibGKMlnVbNkLPI4mc/nLRicvxFuW+hSBnB4Wp3bRrEjV3jiHVKLn1oR59nT+i00fpZPAtgAxFOVNR6pu165O6DmqLirt/TN6Q17m3tpiVGYQoWlfQFpicZVOYI5udalH0+/i6j2Jjlz3yEDOojxx0XPIcWfBxrbNehW0QH1eKEIG6YjuaBP53Xfed5/FXAGgkGf/1CEZj0iye580/s9aNjLCLKwkDiQbNKy8eJUYVZRj38sY/bKKGE
---
apiVersion: bitnami.com/v1alpha1
kind: SealedSecret
metadata:
  name: db
  namespace: shop
  annotations:
    alpha.ssm.cmattoon.com/aws-param-name: /shop/db
    alpha.ssm.cmattoon.com/aws-param-type: Directory
    precast.dev/key-fingerprint: SHA256:kRaXgKCtmK6CBM6dXla8MllHo13DTiFoNI6UtO7ec0c
    precast.dev/owner: Secret/db
    precast.dev/sealed-for: shop/db
    precast.dev/source-hash: v1:d3446199d3cbbd19e8d5c4fa524e0ddc201d7c7c227252c5c2d81cf2bf9c5154
  labels:
    app.kubernetes.io/managed-by: precast
spec:
  encryptedData:
    password: AQC/u09LhZNQrPFWTb/0CNSojpL0Mau7Wrp06F6EpxI8n8rBb7VWr8Ssr5g64sLA/OTca40EjQElBJPBt/ZRFYdpVMOprOki5aEWvNARQ+eF97h2/toyUqYeED4KbA4S1CKkh2g0HtLDxtcCOx0L697NYkEPEplkm+LrLqygECx13BPASfdFbQeItB9FMpDC20v+fdTbdj2Q6rUXRWDZyQNKb+Jp9CKnXb2joaTNsnir/JoHoeivoI/0jeprxG445M+6U+CtiU4RhancO/7FieYHc4Ja+PCizjA5zVfcBChyq3zsjXIhxLP6il2DDK7tux3+Ysq6wi6RLAoJW2hHTWts37YW7D61WqJW800JPzOcUFMlE3+5TCTws+nO5w==
    user: AQBJG03r1FKmdHyyJ1nO7EPHfvIQkM/vj0GASLGJ+5H+qkprVG4jeihowjaCGU8y5d/5wMi/uF79UYuQ6JdkNwQ23/eH+Usj6tosr0YeDP49iKCNViWvN4VqPY9XkR46vkGG4AQGXxGPuCNJc2WmNJN1pcoGOsTQjSVGWZjng/4TdeD4N2rwo7SB4CVgAVIfDvBDvoXtqc7PE06lhX2mo57PvnF3WPCXCdrM6R9Tx0VvoA3OUDeL1N28G8fzgyvWv+Wm8reY5LhymZvPZL2PT2UUBFTxAznNXl6yIZpdUD1HKdMQUvIGmjxujMi0DRVV9o2tm6euCcxC7I/7FKIdj7OHJ5PiqYfPSRxsOCp9t0gxLT5bUWI=
  template:
    type: Opaque
