"""A simulated class, for a teacher's rehearsal."""

import numpy as np
from scipy.special import expit

from dashboard.course.grading import is_percentage
from dashboard.poll.records import Question, Votes

SIMULATED_COUNT = 30
SKIP_PROBABILITY = 0.03
# In log-odds of a correct answer.
MEAN_SKILL, SKILL_SPREAD, DIFFICULTY_SPREAD, DISCUSSION_GAIN = 0.6, 0.5, 1.0, 0.8
GUESS_SPREAD = 0.25  # as a fraction of the answer


def simulate_votes(question: Question, seed: int) -> Votes:
    """The current round. All students share a question's difficulty, so their errors correlate."""
    step, round_number = question.step, len(question.rounds)
    skills = np.random.default_rng(seed).normal(MEAN_SKILL, SKILL_SPREAD, SIMULATED_COUNT)
    difficulty = np.random.default_rng([seed, question.number]).normal(0, DIFFICULTY_SPREAD)
    generator = np.random.default_rng([seed, question.number, round_number])
    if isinstance(step.answer, str):
        answer_index, n_choices = step.choices.index(step.answer), len(step.choices)
        probabilities = expit(skills - difficulty + DISCUSSION_GAIN * (round_number - 1))
        is_wrong = generator.random(SIMULATED_COUNT) >= probabilities
        offsets = is_wrong * generator.integers(1, n_choices, SIMULATED_COUNT)
        guesses = [str(index) for index in (answer_index + offsets) % n_choices]
    else:
        errors = generator.normal(difficulty / 2, 1, SIMULATED_COUNT) / round_number
        values = step.answer + GUESS_SPREAD * (abs(step.answer) or 1) * errors
        values = values.clip(0, 100) if is_percentage(step) else values
        guesses = [f"{value:.2g}" for value in values]
    return {
        number: guess
        for number, guess in enumerate(guesses, start=1)
        if generator.random() >= SKIP_PROBABILITY
    }
