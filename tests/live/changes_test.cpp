// What the random comparison's small inputs do not reach: the work that a change takes, large changes, long
// histories, and runs that fail halfway.
#include <doctest/doctest.h>

#include <random>
#include <thread>

#include "optimizer/schedule/changes.h"
#include "tests/live/live_program.h"

namespace gyre {
namespace {

const std::string kComponents = R"(
.decl link(x: number, y: number) link(x, y) :- edge(x, y) ; edge(y, x).
.decl label(v: number, l: number) keep min(l) .output label
label(v, v) :- link(v, _).
label(y, l) :- label(x, l), link(x, y).
)";

/// Each can follow a change.
const std::map<std::string, std::string> kFollowed{
    {"components", kComponents},
    {"reachability with negation", R"(
.decl closed(v: number) closed(v) :- edge(v, v).
.decl reached(v: number) .output reached
reached(0). reached(y) :- reached(x), edge(x, y), !closed(y).)"},
    {"a recursion that is not linear", R"(
.decl path(x: number, y: number) .output path
path(x, y) :- edge(x, y), x / 8 = y / 8.
path(x, w) :- path(x, y), edge(y, z), path(z, w), x / 8 = w / 8.)"},
    {"widest paths, in which many values tie", R"(
.decl width(v: number, w: number) keep max(w) .output width
width(0, 100). width(y, min(w, (x + y) % 9)) :- width(x, w), edge(x, y).)"},
    {"float distances", R"(
.decl far(v: number, d: float) keep min(d) .output far
far(0, 0.0). far(y, d + to_float(x % 4) / 4.0) :- far(x, d), edge(x, y).)"},
    {"aggregates", R"(
.decl most(v: number, n: number, m: number) .output most
most(v, n, m) :- edge(v, _), n = count : edge(v, _), m = max z : { edge(v, y), edge(y, z), !edge(z, v) }.)"},
    {"sums of floats", R"(
.decl total(v: number, s: float) .output total
total(v, s) :- edge(v, _), s = sum to_float(y) / 4.0 : edge(v, y).)"},
    {"an atom that only tests whether there is a row", R"(
.decl kind(v: number, k: number) kind(y, x % 2) :- edge(x, y).
.decl served(v: number, w: number) .output served
served(x, y) :- edge(x, y), kind(x, k), kind(_, k), edge(_, _).)"},
    {"a head that cannot be traced back", R"(
.decl name(text: symbol) .output name
name(cat(to_string(x), "-", to_string(y % 7))) :- edge(x, y).)"},
    {"computed keys", R"(
.decl step(x: number, y: number) step(2 * x, 2 * y) :- edge(x, y).
.decl reached(v: number) .output reached
reached(0). reached(y) :- reached(x), step(x, y).)"},
};

/// With parts that are computed again, and others that read those.
const std::string kMixed = kComponents + R"(
.decl size(l: number, n: number) .output size
size(l, n) :- label(_, l), n = count : label(_, l).
.decl path(x: number, y: number) .output path
path(x, y) :- edge(x, y), x < 9. path(x, z) :- path(x, y), edge(y, z), !edge(z, y).
.decl same(x: number, y: number) eqrel
same(x, y) :- edge(x, y), x % 7 = 0.
.decl twin(x: number, l: number) .output twin
twin(x, l) :- same(x, y), label(y, l), link(x, _), x != y.
.decl labels(n: number) .output labels
labels(n) :- n = count : size(_, _).
.output edge
)";

struct Graphs {
  std::vector<Edge> random_edges(size_t count, Word vertices) {
    std::vector<Edge> edges(count);
    for (Edge& edge : edges) {
      edge[0] = random() % vertices;
      edge[1] = random() % 2 == 0 ? edge[0] ^ (random() % 8) : random() % vertices;
    }
    return edges;
  }

  std::vector<Edge> some_of(const std::vector<Edge>& edges, size_t count) {
    std::vector<Edge> chosen;
    std::ranges::sample(edges, std::back_inserter(chosen), static_cast<ptrdiff_t>(count), random);
    return chosen;
  }

  std::mt19937_64 random{11};
};

TEST_CASE_FIXTURE(Graphs, "a row that goes or comes takes a small part of a fresh run's work") {
  for (const auto& [name, rules] : kFollowed) {
    CAPTURE(name);
    const std::vector<Edge> edges = random_edges(24'000, 4000);
    LiveProgram live(rules, edges);
    CHECK(describe_recomputation(live.plan().rewritten).empty());
    const uint64_t fresh = live.run();
    std::vector<uint64_t> work;
    for (const Edge& edge : some_of(edges, 20)) {
      live.remove({edge});
      work.push_back(live.run());
      live.add({edge});
      work.back() += live.run();
    }
    std::ranges::sort(work);
    CHECK(30 * work[work.size() * 3 / 4] < fresh);
    live.remove(some_of(edges, 30));
    live.run();
    live.check();
  }
}

TEST_CASE("rows that only derive each other go together") {
  LiveProgram live(R"(.decl cost(v: number, c: number) keep min(c) .output cost
                      cost(y, 5) :- edge(0, y).
                      cost(y, 0) :- cost(x, _), edge(x, y).)",
                   {{0, 1}, {1, 2}, {2, 1}, {0, 3}, {0, 4}});
  live.run();
  // The first removal finds the ranks. Then a cycle improves its own entry, which leaves no trace of that.
  for (const std::vector<Edge>& step : std::vector<std::vector<Edge>>{{{0, 4}}, {{0, 1}}, {{0, 3}}}) {
    live.remove(step);
    live.add({{3, 5}, {5, 3}});
    live.run();
    live.check();
  }
}

TEST_CASE_FIXTURE(Graphs, "batches of any size, also of new values, give a fresh run's rows") {
  for (const std::string& rules :
       {kMixed, kFollowed.at("widest paths, in which many values tie"), kFollowed.at("computed keys")}) {
    std::vector<Edge> edges = random_edges(6000, 3000);
    LiveProgram live(rules, edges);
    live.run();
    for (const size_t count : {1, 3000, 2, 100, 9000, 1, 700}) {
      live.remove(some_of(edges, count));
      live.run();
      live.check();
      std::ranges::copy(random_edges(count, 3000 + (2 * count)), std::back_inserter(edges));
      live.add({edges.end() - static_cast<ptrdiff_t>(count), edges.end()});
      live.remove(some_of(edges, 3));
      live.run();
      live.check();
    }
  }
}

TEST_CASE_FIXTURE(Graphs, "changes that cancel out leave no more memory in use") {
  const std::vector<Edge> edges = random_edges(3000, 1000);
  LiveProgram live(kComponents, edges);
  live.run();
  std::vector<size_t> used;
  for (int round = 0; round < 12; ++round) {
    for (int step = 0; step < 100; ++step) {
      const std::vector<Edge> chosen = some_of(edges, 20);
      live.remove(chosen);
      live.run();
      live.add(chosen);
      live.run();
    }
    used.push_back(live.memory().used());
    CHECK(live.log_batches() < 150);
  }
  live.check();
  CHECK(4 * std::ranges::min(std::span(used).last(6)) < 5 * std::ranges::max(std::span(used).first(3)));
}

TEST_CASE_FIXTURE(Graphs, "a long history of single rows leaves a short log") {
  const std::vector<Edge> edges = random_edges(20'000, 5000);
  LiveProgram live(".output edge", edges);
  live.run();
  for (const Edge& edge : some_of(edges, 2000)) {
    live.remove({edge});
    live.add({edge});
    live.run();
    REQUIRE(live.log_batches() < 150);
  }
  live.check();
}

TEST_CASE_FIXTURE(Graphs, "after a run that fails at any point, the next is right") {
  const std::vector<Edge> edges = random_edges(1500, 1000);
  LiveProgram live(kMixed, edges);
  live.run();
  int failures = 0;
  for (int attempt = 0; attempt < 200; ++attempt) {
    live.remove(some_of(edges, 12));
    live.add(some_of(edges, 12));
    std::jthread canceller;
    if (attempt % 2 == 0) {
      live.plans_until_cancelled = 1 + (attempt / 2 % 30);
    } else {
      canceller = std::jthread([&, delay = std::chrono::microseconds(random() % 1000)] {
        std::this_thread::sleep_for(delay);
        live.cancellation.request();
      });
    }
    const bool has_failed = !live.try_run([&] {
      canceller = {};
      live.cancellation.reset();
      live.plans_until_cancelled = 0;
    });
    // Whether the other thread's request comes in time depends on the machine.
    failures += has_failed && attempt % 2 == 0 ? 1 : 0;
    if (has_failed && attempt % 3 == 0) continue;
    if (has_failed) live.run();
    live.check();
  }
  CHECK(failures > 20);
}

TEST_CASE_FIXTURE(Graphs, "after a run that reaches the memory limit, the next is right") {
  const std::vector<Edge> edges = random_edges(1500, 1000);
  LiveProgram live(kMixed, edges);
  live.run();
  int failures = 0;
  for (int attempt = 0; attempt < 500; ++attempt) {
    live.remove(some_of(edges, 12));
    live.add(some_of(edges, 12));
    // The limit is looked at only when a thread's own count is full, so filling that moves the failure.
    for (size_t pages = random() % 256; pages > 0; --pages) live.memory().charge(4096);
    live.memory().set_limit(0);
    if (!live.try_run([&] { live.memory().set_limit(size_t{1} << 40U); })) {
      ++failures;
      live.run();
    }
    live.check();
  }
  CHECK(failures > 5);
}

TEST_CASE("what cannot follow a change is named, with the reason") {
  const LiveProgram live(kMixed, {});
  CHECK(describe_recomputation(live.plan().rewritten) ==
        std::vector<std::string>{"same is computed again: it merges the classes of an eqrel",
                                 "labels is computed again if size changes: any row of that may concern the "
                                 "aggregate at live.dl:17:1"});
}

}  // namespace
}  // namespace gyre
