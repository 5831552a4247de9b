apiVersion: v2
name: forum
description: A forum with an onion address
version: 0.1.0
