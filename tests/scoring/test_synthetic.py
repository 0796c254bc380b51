from workers.scoring.synthetic.corpus import read_corpus
from workers.scoring.synthetic.reviews import Composer


def test_every_feature_that_a_sentence_names_exists():
    corpus = read_corpus()
    known = {topic.names[0] for topic in [*corpus.topics, corpus.broad]}
    named = {name for sentence in corpus.frames + corpus.stories for name in sentence.also}
    assert named
    assert named <= known


def test_a_seed_gives_the_same_reviews_so_that_every_machine_fits_the_same_heads():
    first, second = ([each.review().text for _ in range(50)] for each in (Composer(read_corpus(), 1) for _ in range(2)))
    assert first == second
    assert len(set(first)) > 40
