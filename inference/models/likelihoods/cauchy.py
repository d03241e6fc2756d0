"""The Cauchy likelihood: the Student-t with nu = 1."""

from dataclasses import replace

from inference.models.likelihoods.student_t import STUDENT_T

CAUCHY = replace(
    STUDENT_T,
    name="cauchy",
    label="Cauchy",
    description="Wild values are common. Very resistant, but less precise on clean data.",
    parameters=STUDENT_T.parameters[:1],
    implied_constants={"nu": 1.0},
)
