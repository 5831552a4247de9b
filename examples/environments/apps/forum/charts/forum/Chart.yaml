apiVersion: v2
name: forum
description: A chart that knows nothing of precast
version: 1.0.0
