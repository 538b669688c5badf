plugins: [broken.py]
entries:
  ridge: eszsl(gamma=1)
suites:
  saved:
    description: The runs in results/.
    trials: 3
    runs:
      - {datasets: [shapes], seeds: 2, methods: [latem, latem+ias]}
      - {datasets: [shapes], methods: [ridge, stzsl-t, broken]}
      - {datasets: [shapes], splits: [folds2], aux: "similarity:attributes", methods: [conse, sae]}
