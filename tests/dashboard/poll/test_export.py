from dashboard.poll.export import create_votes_csv


def test_csv_has_each_vote_with_formulas_as_text(teacher, code, cast_votes):
    def read_lines():
        content = create_votes_csv(teacher.load_poll(code), [teacher.load_question(code, 1)])
        return content.decode("utf-8-sig").splitlines()

    cast_votes(code, 1, [2, 1])
    teacher.show_tally(code, 1)
    assert read_lines()[1] == "1,Which colour?,1,1,'=1+1,,,False,False"
    teacher.reveal_answer(code, 1)
    teacher.open_second_round(code, 1)
    cast_votes(code, 1, [1], round_number=2)
    assert read_lines() == [
        "question number,question,round,student,guess,answer,is right,"
        "after the reveal,is simulated",
        "1,Which colour?,1,1,'=1+1,Green,False,False,False",
        "1,Which colour?,1,2,Green,Green,True,False,False",
        "1,Which colour?,2,1,Green,Green,True,True,False",
    ]
