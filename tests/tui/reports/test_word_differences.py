from cfgtui.tui.reports.word_differences import mark_differences


def test_only_the_words_that_differ_between_alike_options_are_marked():
    options = ["I lift it with my left hand.", "I lift it with my right hand.", "It stays put."]
    marked = [
        [text.plain[span.start : span.end] for span in text.spans]
        for text in mark_differences(options)
    ]
    assert marked == [["left"], ["right"], []]
