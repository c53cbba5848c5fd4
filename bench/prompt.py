"""Times `gyre repl` with Connected Components loaded, from sending a line to reading its answer.

Its arguments are the command that starts the prompt.
"""
import statistics
import subprocess
import sys
import time

REPEATS = 9
NEW_VERTEX = 2**40


def main() -> None:
    with subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as prompt:
        def ask(text: str) -> tuple[str, float]:
            assert prompt.stdin and prompt.stdout
            start = time.perf_counter()
            print(text, file=prompt.stdin, flush=True)
            return prompt.stdout.readline().strip(), time.perf_counter() - start

        vertex, first = ask("?- v = max x : component(x, _).")
        points = []
        for _ in range(REPEATS):
            vertex, _ = ask(f"?- v = max x : {{ component(x, _), x < {vertex} }}.")
            label, seconds = ask(f"?- component({vertex}, label).")
            points.append(seconds)
        additions = [ask(f"edge({vertex}, {new}). ?- component({new}, label).")
                     for new in range(NEW_VERTEX, NEW_VERTEX + REPEATS)]
    if any(answer != label for answer, _ in additions):
        sys.exit(f"a new neighbour of {vertex} does not have its label {label}: {additions}")
    print("first run:", first)
    print("point query:", statistics.median(points))
    print("first new edge:", additions[0][1])
    print("new edge:", statistics.median(seconds for _, seconds in additions))


if __name__ == "__main__":
    main()
