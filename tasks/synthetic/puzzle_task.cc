#include "tasks/synthetic/puzzle_task.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "tasks/common/sampling.h"
#include "tasks/synthetic/split_rule.h"

namespace ablate {
namespace {

// After so many draws without a prompt for some split, there is taken to be none.
constexpr int kMaxDraws = 500;

const Tokens& PromptOf(const TokenExample& example) {
  return example.source.empty() ? example.input : example.source;
}

struct HeldOutPuzzles {
  std::vector<TokenExample> examples;
  std::vector<int64_t> sizes;
  std::vector<Tokens> guesses;  // by the floor's rule
};

Tokens AnswerOf(const TokenExample& example) {
  Tokens answer = example.targets;
  std::erase(answer, kUnscored);
  return answer;
}

ExampleOutcome OutcomeOf(const Tokens& guesses, const Tokens& answer) {
  ExampleOutcome outcome{.choices = guesses};
  for (size_t i = 0; i < answer.size(); ++i) outcome.correct += guesses[i] == answer[i] ? 1 : 0;
  return outcome;
}

class PuzzleTask final : public Task {
 public:
  PuzzleTask(PuzzleFamily family, const Options& options, Architecture architecture)
      : family_(std::move(family)),
        length_(family_.sized ? options.Int("length") : 1),
        test_length_(family_.sized ? options.Int("test_length") : 1),
        training_(BatcherUpTo(length_, architecture)),
        testing_(BatcherUpTo(test_length_, architecture)),
        held_out_({DrawHeldOut(Split::kValidation, options.Int("held_out")),
                   DrawHeldOut(Split::kTest, options.Int("held_out"))}) {
    info_ = {.shape = {.vocabulary = family_.vocabulary, .max_length = testing_.longest},
             .metric = options.Text("metric"),
             .higher_is_better = true,
             .solved_at = family_.solved_at,
             .training_length = training_.longest,
             .trained_up_to = test_length_ > length_ ? length_ : 0,
             .all_or_nothing = family_.all_or_nothing};
    if (!FillsEverySplit()) return;
    const HeldOutPuzzles& test = HeldOut(Split::kTest);
    info_.floor = FindFloor(test);
    NoteRepeats(test);
  }

  bool FillsEverySplit() const {
    Random random(0);
    return DrawTraining(random) && std::ranges::all_of(held_out_, [this](const auto& puzzles) {
             return !puzzles.sizes.empty() && IsScored(puzzles.sizes.back());
           });
  }

  const TaskInfo& info() const override { return info_; }

  Batch TrainingBatch(Random random, int64_t step, int64_t rows) const override {
    random = random.Fork(step);
    std::vector<TokenExample> examples;
    while (std::ssize(examples) < rows) {
      if (auto puzzle = DrawTraining(random)) examples.push_back(std::move(puzzle->example));
    }
    return training_.Pack(examples);
  }

  std::vector<Batch> CurveBatches() const override {
    const HeldOutPuzzles& puzzles = HeldOut(Split::kValidation);
    const auto first =
        std::ranges::find_if(puzzles.sizes, [this](int64_t n) { return IsScored(n); });
    return testing_.PackSample(std::span(puzzles.examples).subspan(first - puzzles.sizes.begin()));
  }

  Scores Evaluate(Split split, Predictor& model) const override {
    return Score(HeldOut(split), testing_.Predict(model, HeldOut(split).examples));
  }

 private:
  const HeldOutPuzzles& HeldOut(Split split) const { return held_out_[static_cast<int>(split)]; }
  bool IsScored(int64_t size) const { return size > length_ || test_length_ == length_; }

  Batcher BatcherUpTo(int64_t size, Architecture architecture) const {
    Batcher batcher{.architecture = architecture};
    const auto [source, input] = family_.longest(size);
    batcher.longest = batcher.LengthOf(source, input);
    return batcher;
  }

  std::optional<Puzzle> Draw(Random& random, int64_t size, std::optional<Split> split) const {
    Puzzle puzzle = family_.draw(random, size);
    if (OwningSplit<int32_t>(PromptOf(puzzle.example)) != split) return std::nullopt;
    return puzzle;
  }

  std::optional<Puzzle> DrawTraining(Random& random) const {
    for (int draw = 0; draw < kMaxDraws; ++draw) {
      int64_t size = 1;
      for (int i = 0; i < family_.size_draws; ++i) size = std::max(size, 1 + random.Below(length_));
      if (auto puzzle = Draw(random, size, std::nullopt)) return puzzle;
    }
    return std::nullopt;
  }

  // As many of each size, but none of a size so small that the split owns no prompt of it.
  HeldOutPuzzles DrawHeldOut(Split split, int64_t count) const {
    HeldOutPuzzles puzzles;
    for (int64_t size = 1; size <= test_length_; ++size) {
      Random random = Random(0).Fork("held out").Fork(size);
      int64_t wanted = (count + test_length_ - 1) / test_length_;
      for (int misses = 0; wanted > 0 && misses < kMaxDraws; ++misses) {
        std::optional<Puzzle> puzzle = Draw(random, size, split);
        if (!puzzle) continue;
        puzzles.guesses.push_back(std::move(puzzle->guesses));
        puzzles.examples.push_back(std::move(puzzle->example));
        puzzles.sizes.push_back(size);
        --wanted;
        misses = 0;
      }
    }
    return puzzles;
  }

  Scores Score(const HeldOutPuzzles& puzzles, std::span<const ExampleOutcome> outcomes) const {
    OutcomeTally scored;
    OutcomeTally in_range;
    std::map<int64_t, OutcomeTally> by_size;
    for (size_t i = 0; i < outcomes.size(); ++i) {
      (IsScored(puzzles.sizes[i]) ? scored : in_range).Add(outcomes[i]);
      if (family_.sized) by_size[puzzles.sizes[i]].Add(outcomes[i]);
    }
    Scores scores{.metrics = {{"accuracy", scored.Accuracy()},
                              {"exact_match", scored.ExactMatch()},
                              {"loss", scored.MeanLoss()}}};
    if (in_range.examples > 0) {
      scores.metrics["accuracy_in_range"] = in_range.Accuracy();
      scores.metrics["exact_match_in_range"] = in_range.ExactMatch();
    }
    for (const auto& [size, tally] : by_size) {
      scores.by_length[size] = info_.metric == "accuracy" ? tally.Accuracy() : tally.ExactMatch();
    }
    return scores;
  }

  // The family's rule, unless one constant does better, as it can when test prompts are few.
  Floor FindFloor(const HeldOutPuzzles& test) const {
    Tokens due;
    for (size_t i = 0; i < test.sizes.size(); ++i) {
      if (IsScored(test.sizes[i]))
        std::ranges::copy(AnswerOf(test.examples[i]), std::back_inserter(due));
    }
    const int32_t commonest = CommonestToken(due);
    std::vector<ExampleOutcome> by_rule;
    std::vector<ExampleOutcome> by_constant;
    for (size_t i = 0; i < test.sizes.size(); ++i) {
      const Tokens answer = AnswerOf(test.examples[i]);
      by_rule.push_back(OutcomeOf(test.guesses[i], answer));
      by_constant.push_back(OutcomeOf(Tokens(answer.size(), commonest), answer));
    }
    return std::max(Floor{Score(test, by_rule).metrics[info_.metric], family_.floor_rule},
                    Floor{Score(test, by_constant).metrics[info_.metric], "the commonest answer"},
                    [](const Floor& a, const Floor& b) { return a.score < b.score; });
  }

  void NoteRepeats(const HeldOutPuzzles& test) {
    std::multiset<Tokens> scored;
    for (size_t i = 0; i < test.sizes.size(); ++i) {
      if (IsScored(test.sizes[i])) scored.insert(PromptOf(test.examples[i]));
    }
    const size_t distinct = std::set(scored.begin(), scored.end()).size();
    if (2 * distinct > scored.size()) return;
    info_.notes.push_back(Note::Inform(
        "few_distinct_prompts",
        absl::StrCat("only ", distinct, " of the ", scored.size(), " test prompts are distinct")));
  }

  PuzzleFamily family_;
  int64_t length_;
  int64_t test_length_;
  Batcher training_;
  Batcher testing_;
  std::array<HeldOutPuzzles, 2> held_out_;  // by Split
  TaskInfo info_;
};

}  // namespace

std::vector<OptionSpec> PuzzleOptions(std::vector<OptionSpec> own) {
  own.push_back({"held_out", OptionType::kInt, "1024", "Examples in each held-out split.", 1, 1e6});
  own.push_back({.name = "metric",
                 .type = OptionType::kText,
                 .fallback = "accuracy",
                 .doc = "The main metric: the share of tokens, or of whole answers, that is right.",
                 .choices = "accuracy|exact_match"});
  return own;
}

std::vector<OptionSpec> SizedPuzzleOptions(std::vector<OptionSpec> own) {
  own.push_back({"length", OptionType::kInt, "8", "The most symbols or digits in training.", 1,
                 kMaxPuzzleLength});
  own.push_back({"test_length", OptionType::kInt, "16",
                 "The most in testing. Lengths beyond `length`, if any, make the score.", 1,
                 kMaxPuzzleLength});
  return PuzzleOptions(std::move(own));
}

absl::StatusOr<std::unique_ptr<Task>> MakePuzzleTask(PuzzleFamily family, const Options& options,
                                                     Architecture architecture) {
  if (family.sized && options.Int("test_length") < options.Int("length")) {
    return options.Error("length", absl::StrCat("test_length (", options.Int("test_length"),
                                                ") must be at least length"));
  }
  auto task = std::make_unique<PuzzleTask>(std::move(family), options, architecture);
  if (!task->FillsEverySplit()) {
    return options.Error("length", "these sizes allow too few examples to hold some out");
  }
  return task;
}

Puzzle AnswerPuzzle(Tokens prompt, Tokens answer, Tokens guesses, Architecture architecture) {
  TokenExample example = PromptAndAnswer(std::move(prompt), std::move(answer));
  if (architecture == Architecture::kEncoder) std::ranges::fill(example.input, kSeparatorToken);
  return {std::move(example), std::move(guesses)};
}

Tokens DrawSymbols(Random& random, int64_t count, int64_t symbols) {
  Tokens tokens(count);
  for (int32_t& token : tokens) token = kFirstSymbol + static_cast<int32_t>(random.Below(symbols));
  return tokens;
}

}  // namespace ablate
