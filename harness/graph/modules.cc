#include "harness/graph/modules.h"

#include <algorithm>
#include <array>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "harness/graph/code.h"

namespace ablate::graph {
namespace {

// What nn.Module has already, and the methods that we write.
// clang-format off
constexpr auto kModuleAttributes = std::to_array<std::string_view>({
    "add_module", "apply", "bfloat16", "buffers", "children", "compile", "cpu", "cuda", "double",
    "eval", "extra_repr", "get_buffer", "get_parameter", "get_submodule", "half", "ipu", "layers",
    "load_state_dict", "modules", "mtia", "named_buffers", "named_children", "named_modules",
    "named_parameters", "parameters", "register_buffer", "register_parameter", "state_dict", "to",
    "train", "training", "type", "xpu", "zero_grad", "forward"});
constexpr auto kModelAttributes = std::to_array<std::string_view>({
    "keep_on_spheres", "loss", "max_length", "move_by_sign", "parameter_groups", "read"});
// clang-format on

bool IsBelow(std::string_view path, std::string_view above) {
  return above.empty() || path.starts_with(absl::StrCat(above, "."));
}

// What `path` has beyond the parts that it shares with `above`.
std::string_view Relative(std::string_view path, std::string_view above) {
  while (!IsBelow(path, above))
    above = above.substr(0, above.rfind('.') == std::string_view::npos ? 0 : above.rfind('.'));
  path.remove_prefix(above.empty() ? 0 : above.size() + 1);
  return absl::StripPrefix(path, "hooks.");
}

}  // namespace

struct Modules::Uses {
  std::set<int> modules;
  std::set<int> biases;    // with which it multiplies, or -1 for none
  std::set<int> matrices;  // whose bias it is
  bool other = false;
};

Modules::Modules(const Model& model, std::span<const Trace> traces) {
  for (const ParameterStore::Entry& entry : model.parameters().entries())
    weights_.push_back({&entry});
  for (const auto& [entry, values] : model.parameters().frozen()) weights_.push_back({entry});
  std::vector<std::set<int>> callers;
  std::vector<Uses> uses(weights_.size());
  for (const Trace& trace : traces) {
    AddCalls(trace, callers);
    AddUses(trace, uses);
  }
  modules_[0].names.insert(kModelAttributes.begin(), kModelAttributes.end());
  PlaceModules(callers);
  PlaceWeights(uses);
}

int Modules::IndexOf(const Graph::Node& parameter) const {
  if (const auto* index = parameter.operands[0].As<int64_t>()) return static_cast<int>(*index);
  const auto name = [](const Weight& weight) { return weight.entry->name; };
  return static_cast<int>(
      std::ranges::find(weights_, *parameter.operands[0].As<std::string>(), name) -
      weights_.begin());
}

void Modules::AddCalls(const Trace& trace, std::vector<std::set<int>>& callers) {
  for (int i = 0; i < trace.node_count(); ++i) {
    const Graph::Node& call = trace.node(i);
    if (call.kind != Graph::Node::Kind::kCall || !trace.IsNeeded(i)) continue;
    if (by_object_.emplace(call.callee.object, modules_.size()).second) {
      modules_.push_back(
          {.callee = call.callee, .names = {kModuleAttributes.begin(), kModuleAttributes.end()}});
      callers.emplace_back();
    }
    modules_[Of(call)].names.insert(call.name);
    if (call.parent >= 0) callers[Of(call)].insert(Of(trace.node(trace.HomeOf(i))));
  }
}

void Modules::AddUses(const Trace& trace, std::vector<Uses>& uses) const {
  const auto weight = [&](int value) {
    const Graph::Node& source = trace.node(trace.graph().values()[value].node);
    return source.kind == Graph::Node::Kind::kOp && source.name == "parameter" ? IndexOf(source)
                                                                               : -1;
  };
  for (int i = 0; i < trace.node_count(); ++i) {
    if (!trace.IsNeeded(i)) continue;
    const Graph::Node& node = trace.node(i);
    const bool is_op = node.kind == Graph::Node::Kind::kOp;
    std::vector<int> read = trace.InputsOf(i);
    if (is_op && node.name == "parameter")
      uses[IndexOf(node)].modules.insert(Of(trace.node(trace.HomeOf(i))));
    if (node.kind >= Graph::Node::Kind::kCall)
      read.insert(read.end(), node.results.begin(), node.results.end());
    if (is_op && node.name == "matmul" &&
        std::ranges::all_of(std::span(read).subspan(1),
                            [&](int value) { return weight(value) >= 0; })) {
      uses[weight(read[1])].biases.insert(read.size() > 2 ? weight(read[2]) : -1);
      if (read.size() > 2) uses[weight(read[2])].matrices.insert(weight(read[1]));
      read.resize(1);
    }
    for (const int value : read) {
      if (weight(value) >= 0) uses[weight(value)].other = true;
    }
  }
}

std::string Modules::Claim(int module, std::string_view wanted) {
  std::set<std::string>& names = modules_[module].names;
  const std::string plain = FreeName(wanted, {});
  const bool is_built_in = std::ranges::count(kModuleAttributes, plain) > 0;
  return *names.insert(FreeName(is_built_in ? plain + "_" : plain, names)).first;
}

void Modules::PlaceModules(const std::vector<std::set<int>>& callers) {
  std::map<int, int> layers;  // by owner
  for (int i = 1; i < std::ssize(modules_); ++i) {
    Module& module = modules_[i];
    const bool shared = callers[i].size() > 1;
    module.owner = shared ? 0 : *callers[i].begin();
    const std::string_view name = Relative(module.callee.path, modules_[module.owner].callee.path);
    if (int number = 0; !shared && absl::SimpleAtoi(name, &number)) {
      module.layer = layers[module.owner]++;
    } else {
      // What several layers share has the path of the first.
      const bool in_layer = shared && name.find('.') != std::string_view::npos;
      module.attribute = Claim(module.owner, in_layer ? module.callee.kind : name);
    }
  }
  for (bool changed = true; std::exchange(changed, false);) {
    for (int i = 1; i < std::ssize(modules_); ++i) {
      for (const int caller : callers[i]) {
        if (modules_[caller].height > modules_[i].height) continue;
        modules_[caller].height = modules_[i].height + 1;
        changed = true;
      }
    }
  }
}

void Modules::PlaceWeights(const std::vector<Uses>& uses) {
  const auto is_trained = [&](int i) { return !weights_[i].entry->init.frozen; };
  for (int i = 0; i < std::ssize(weights_); ++i) {
    Weight& weight = weights_[i];
    for (const int user : uses[i].modules) {
      const std::string& path = modules_[user].callee.path;
      const bool nearer = IsBelow(weight.entry->name, path) &&
                          path.size() > modules_[weight.module].callee.path.size();
      if (uses[i].modules.size() == 1 || nearer) weight.module = user;
    }
    const Init& init = weight.entry->init;
    const bool listed = init.kind == Init::Kind::kCustom && init.in_torch.empty();
    if (uses[i].other || uses[i].biases.size() != 1 || !uses[i].matrices.empty() ||
        uses[i].modules.size() != 1 || !is_trained(i) || listed)
      continue;
    const int bias = *uses[i].biases.begin();
    if (bias >= 0 &&
        (uses[bias].other || uses[bias].matrices.size() != 1 || !uses[bias].biases.empty() ||
         !is_trained(bias) || weights_[bias].entry->shape.rank() != 1))
      continue;
    weight.form = Weight::Form::kLinear;
    weight.bias = bias;
    if (bias >= 0) weights_[bias].form = Weight::Form::kBiasOfLinear;
  }
  for (Weight& weight : weights_) {
    if (weight.form == Weight::Form::kBiasOfLinear) continue;
    const std::string_view name = Relative(weight.entry->name, modules_[weight.module].callee.path);
    weight.attribute = Claim(weight.module, absl::StripSuffix(name, ".weight"));
    if (weight.bias < 0) continue;
    weights_[weight.bias].module = weight.module;
    weights_[weight.bias].attribute = weight.attribute;
  }
}

std::string Modules::PathOf(int module) const {
  if (module == 0) return "";
  const Module& own = modules_[module];
  return absl::StrCat(PathOf(own.owner), own.owner == 0 ? "" : ".",
                      own.layer < 0 ? own.attribute : absl::StrCat("layers.", own.layer));
}

std::string Modules::PathOf(const Weight& weight) const {
  constexpr std::array<std::string_view, 3> kEndings = {"", ".weight", ".bias"};
  return absl::StrCat(PathOf(weight.module), weight.module == 0 ? "" : ".", weight.attribute,
                      kEndings[static_cast<size_t>(weight.form)]);
}

std::string Modules::Access(int user, int module) const {
  if (module == user) return "self";
  if (module == 0) return "context.model";
  const Module& own = modules_[module];
  return absl::StrCat(Access(user, own.owner), ".",
                      own.layer < 0
                          ? own.attribute
                          : absl::StrCat("layers[", Marked("layer", int64_t{own.layer}), "]"));
}

std::string Modules::Buffer(int module, std::string_view name, const std::string& code) {
  auto& buffers = modules_[module].buffers;
  const auto known = std::ranges::find(buffers, code, &std::pair<std::string, std::string>::second);
  return known != buffers.end() ? known->first
                                : buffers.emplace_back(Claim(module, name), code).first;
}

}  // namespace ablate::graph
