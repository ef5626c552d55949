"""Prints metric_cases.json: texts of our own, with the scores that reference libraries give them.

Needs sacrebleu, rouge-score and transformers (for SQuAD's F1). The tests need only its output.
"""

import json
import random
from importlib.metadata import version
from statistics import fmean

import sacrebleu  # type: ignore[import-not-found]
from rouge_score.rouge_scorer import RougeScorer  # type: ignore[import-not-found]
from transformers.data.metrics.squad_metrics import compute_f1  # type: ignore[import-not-found]

Corpus = list[tuple[str, list[str]]]

WRITTEN: list[Corpus] = [
    [("the kettle is on the stove", ["the kettle is on the stove"])],
    [("the the the the the", ["the cat sat by the door", "a cat sat there"])],
    [("", ["nothing came"]), ("two words", ["two words"])],
    [("red blue green white", ["white green blue red"])],
    [("north south east west", ["up down left right"])],
    [("one two three four five", ["one two three four", "one two three four five six"])],
    [("It cost $3.50, or 3,000.5 cents (in 1999-2001).", ["It cost $ 3.50 , or 3,000.5 cents."])],
    [("Tom &amp; Ann said &quot;no&quot; &amp;lt; 5", ['Tom & Ann said "no" < 5'])],
    [("Zwei Männer überqueren die Straße.", ["Zwei MÄNNER überqueren\u00a0die Straße ."])],
    [("a well-\nknown <skipped> fact...\nisn't it?", ["a wellknown fact . . . isn't it ?"])],
    [("The", ["an"]), ("我 喜欢 喝 绿茶 。", ["我 喜欢 喝 绿茶 。", "他 喜欢 咖啡"])],
]
PIECES = "the a An cat Cat dog sat on mat é 7 42 . , - ' ( ) / .5 ,, &gt;".split()
ROUGES = ["rouge1", "rouge2", "rougeL"]


def random_corpus(rng: random.Random) -> Corpus:
    """Outputs and references that are noisy copies of one another."""

    def noisy(pieces: list[str]) -> str:
        kept = [p if rng.random() < 0.8 else rng.choice(PIECES) for p in pieces]
        return "".join(p + rng.choice([" ", " ", ""]) for p in kept if rng.random() < 0.9)

    texts = [rng.choices(PIECES, k=rng.randint(4, 14)) for _ in range(rng.randint(1, 4))]
    return [(noisy(text), [noisy(text) for _ in range(rng.randint(1, 3))]) for text in texts]


def scores(corpus: Corpus) -> dict[str, float]:
    """The libraries' scores, with their default settings."""
    most = max(len(references) for _, references in corpus)
    streams = [[refs[i] if i < len(refs) else None for _, refs in corpus] for i in range(most)]
    rouges = [RougeScorer(ROUGES).score_multi(refs, output) for output, refs in corpus]
    return {
        "bleu": sacrebleu.corpus_bleu([output for output, _ in corpus], streams).score,
        "token_f1": fmean(max(compute_f1(r, output) for r in refs) for output, refs in corpus),
        **{name: fmean(rouge[name].fmeasure for rouge in rouges) for name in ROUGES},
    }


def main() -> None:
    """Prints one case a line."""
    rng = random.Random(0)
    corpora = WRITTEN + [random_corpus(rng) for _ in range(40)]
    cases = [json.dumps({"texts": c, "scores": scores(c)}, ensure_ascii=False) for c in corpora]
    versions = {name: version(name) for name in ["sacrebleu", "rouge-score", "transformers"]}
    print(f'{{"versions": {json.dumps(versions)}, "cases": [\n' + ",\n".join(cases) + "\n]}")


if __name__ == "__main__":
    main()
