# Right: kubectl's values. The merge overrules the mode, and the script gets the newline that this file lacks.
apiVersion: v1
kind: ConfigMap
metadata: {name: lenient}#note
data:
  mode: written
  <<: {mode: merged, dash: -}
  escaped: "isn\'t"
  noted: 'text'#note
  script: |
    echo done