apiVersion: v2
name: landq
description: A self-hosted speculative merge queue
version: 0.3.0
appVersion: 0.3.0
kubeVersion: '>=1.27.0-0'
