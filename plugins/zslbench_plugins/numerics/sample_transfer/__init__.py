"""The steps of STZSL: transferability, selection and the robust SVM."""
