apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}-database
stringData:
  DB_PASSWORD: {{ .Values.database.password | quote }}
