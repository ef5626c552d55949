#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "gtest/gtest.h"
#include "harness/model/model.h"
#include "harness/tensor/arena.h"
#include "tests/variants/catalogue/catalogue.h"

namespace ablate {
namespace {

constexpr int32_t kLength = 34;
constexpr TaskShape kShape = {.vocabulary = 40, .max_length = kLength};

// Three layers, so that options which count stages or layers have room to differ.
constexpr std::string_view kSize =
    "{architecture: encoder_decoder, layers: 3, width: 16, ffn_width: 24}";

constexpr std::string_view kDecoderSize = "{layers: 3, width: 16, ffn_width: 24}";

// The training objective on a fixed batch. None if the model cannot be built.
std::optional<float> Fingerprint(const ModelConfig& config) {
  const absl::StatusOr<std::unique_ptr<Model>> built = Model::Build(config, kShape);
  if (!built.ok()) return std::nullopt;
  Model& model = **built;
  model.Initialize(Random(0));
  for (const ParameterStore::Entry& entry : model.parameters().entries()) {
    Random random = Random(1).Fork(entry.name);
    for (float& value : model.parameters().values(entry)) value += 0.2 * (random.Uniform() - 0.5);
  }
  Batch batch = {.input = {.length = kLength, .lengths = {kLength}}};
  for (int32_t t = 0; t < kLength; ++t) {
    batch.input.tokens.push_back(t * t % kShape.vocabulary);
    batch.targets.push_back(t * 7 % kShape.vocabulary);
  }
  if (config.architecture == Architecture::kEncoderDecoder) batch.source = batch.input;

  Arena arena;
  const Pass pass(arena, {});
  model.parameters().Bind();
  Context context = {.training = true};
  return *model.Loss(batch, {1, kLength}, context).total.data();
}

// Some are out of the option's range.
std::vector<Node> ValuesToTry(const OptionSpec& option, const Node* current) {
  std::vector<std::string> texts = {"2", "0.5", "3", "8", "32", "0"};
  if (option.type == OptionType::kBool) texts = {"true", "false"};
  if (!option.choices.empty()) texts = absl::StrSplit(option.choices, '|');
  std::vector<Node> values;
  for (const std::string& text : texts) {
    values.push_back(Node::Text(text));
    if (current == nullptr || !current->IsList() || current->children.empty()) continue;
    Node list = *current;
    list.children.back() = Node::Text(text);
    values.back() = list;
    list.children.back() = Node::Text("0.75");
    values.push_back(list);
  }
  return values;
}

// The places in `model` that choose this kind.
std::vector<Choice*> Uses(const ComponentKind& kind, ModelConfig& model) {
  std::vector<Choice*> uses;
  if (kind.slot != Slot::kHook) uses.push_back(&model.components[static_cast<size_t>(kind.slot)]);
  for (HookChoice& hook : model.hooks) {
    if (kind.slot == Slot::kHook) uses.push_back(&hook.choice);
  }
  for (LayerChoice& rule : model.by_layer) {
    if (rule.slot == kind.slot) uses.push_back(&rule.choice);
  }
  std::erase_if(uses, [&](const Choice* choice) { return choice->kind != kind.name; });
  return uses;
}

// `host` with another value of the option, such that it computes something else.
std::optional<ModelConfig> ChangedBy(const ComponentKind& kind, const OptionSpec& option,
                                     ModelConfig host) {
  const std::vector<Choice*> uses = Uses(kind, host);
  const std::optional<float> before = uses.empty() ? std::nullopt : Fingerprint(host);
  if (!before) return std::nullopt;
  const Node written = uses[0]->options.values();
  for (const Node& value : ValuesToTry(option, written.Find(option.name))) {
    Node given = written;
    given.Set(option.name, value);
    const absl::StatusOr<Options> options = Options::Parse(given, kind.options, kind.name);
    if (!options.ok()) continue;
    uses[0]->options = *options;
    if (Fingerprint(host).value_or(*before) != *before) return host;
  }
  return std::nullopt;
}

// The named variants, some models whose options need each other, and then the baseline with each
// component in its slot.
std::vector<ModelConfig> Hosts() {
  std::vector<ModelConfig> hosts;
  for (const std::string& name : AllVariants())
    for (const std::string_view size : {kSize, kDecoderSize})
      hosts.push_back(ResolveVariant(name, size).value());
  for (const char* model :
       {"mixer: {bias: true}, cross_attention: {bias: true}",
        "position: {kind: rope, stretch: 4, fast_period: 4, slow_period: 64}"}) {
    hosts.push_back(
        ResolveVariant("vanilla", absl::StrCat("{", model, ", ", kSize.substr(1))).value());
  }
  for (const ComponentKind& kind : Components::All()) {
    if (kind.slot == Slot::kHook || kind.compile != nullptr) continue;
    const absl::StatusOr<Options> defaults = Options::Parse({}, kind.options, kind.name);
    hosts.push_back(hosts[0]);
    hosts.back().components[static_cast<size_t>(kind.slot)] = {std::string(kind.name),
                                                               defaults.value()};
  }
  return hosts;
}

TEST(EveryOption, HasAnEffectAndLeavesTheModelValid) {
  const std::vector<ModelConfig> hosts = Hosts();
  int options = 0;
  for (const ComponentKind& kind : Components::All()) {
    if (kind.compile != nullptr) continue;  // formulas have their own tests
    for (const OptionSpec& option : kind.options) {
      SCOPED_TRACE(absl::StrCat(SlotName(kind.slot), " ", kind.name, ", option ", option.name));
      std::optional<ModelConfig> changed;
      for (auto host = hosts.begin(); !changed && host != hosts.end(); ++host) {
        changed = ChangedBy(kind, option, *host);
      }
      ++options;
      EXPECT_TRUE(changed.has_value()) << "it has no effect";
      if (!changed) continue;
      EXPECT_EQ(absl::StrJoin(CheckModel(*changed, kShape, nullptr).failures, "\n"), "");
    }
  }
  EXPECT_GT(options, 0);
  RecordProperty("options", options);
}

}  // namespace
}  // namespace ablate
