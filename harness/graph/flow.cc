#include "harness/graph/flow.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "harness/graph/code.h"
#include "harness/graph/sizes.h"

namespace ablate::graph {

using NodeKind = Graph::Node::Kind;

class Flow::Builder final : public Surroundings {
 public:
  // `caller` is null at the top.
  Builder(Flow& flow, int node, Builder* caller)
      : flow_(flow),
        trace_(flow.trace_),
        call_(trace_.node(node)),
        frame_(flow.frames_[node]),
        caller_(caller) {
    frame_.node = node;
    if (call_.kind == NodeKind::kCallback) {
      owner_ = caller;
      while (owner_->frame_.node != call_.owner) owner_ = owner_->caller_;
    }
    frame_.module = owner_ != nullptr ? owner_->caller_->module() : flow.modules_.Of(call_);
    for (const auto& [place, name] : trace_.graph().names()) {
      if (place.first == node) frame_.names[place.second] = name;
    }
  }

  void Build() {
    TakeArguments();
    for (now_ = frame_.node + 1; now_ < call_.end; ++now_) {
      const Graph::Node& node = trace_.node(now_);
      if (node.parent != frame_.node || !trace_.IsNeeded(now_) || IsInput(node)) continue;
      node.kind >= NodeKind::kCall ? AddCall(node) : AddOp(node);
    }
    for (const int result : call_.results) {
      const bool made_here = trace_.graph().values()[result].node > frame_.node;
      if (made_here && trace_.IsNeededValue(result)) frame_.results.push_back(Reach(result));
    }
  }

  int module() const override { return frame_.module; }

  std::string Device() override {
    if (device_ < 0) {
      device_ = NewValue();
      frame_.parameters.push_back({device_, "device", "torch.device", caller_->Device()});
    }
    return Reference(device_);
  }

  bool HasName(const Size& size) const override { return FindSize(size, named_sizes_).has_value(); }

  std::string Integer(std::string_view name, const Size& size) override {
    if (IsFixed(size)) return Marked(name, size[0]);
    std::vector<KnownSize> all = named_sizes_;
    for (const std::vector<int>& values : {trace_.InputsOf(now_), tensors_}) {
      for (const int value : values) {
        for (KnownSize& one : VaryingSizes(value)) {
          if (!FindSize(one.size, all)) all.push_back(std::move(one));
        }
      }
    }
    std::optional<std::string> code = FindSize(size, all);
    if (!code) code = DeriveSize(size, named_sizes_);
    if (!code) code = DeriveSize(size, all);
    if (code) return *code;
    trace_.Refuse(
        now_,
        absl::StrCat("a size of '", trace_.node(now_).name,
                     "' follows from the batch or the length in a way that a graph cannot show"));
  }

 private:
  static bool IsInput(const Graph::Node& node) {
    return node.kind == NodeKind::kOp && node.name == "input";
  }

  int NewValue() { return *held_.insert(flow_.next_value_++).first; }

  int AddDerived(std::string code, std::string name) {
    frame_.steps.push_back(
        {{.code = std::move(code), .results = {std::move(name)}, .weight = 0}, {NewValue()}});
    return frame_.steps.back().results[0];
  }

  std::vector<KnownSize> VaryingSizes(int value) const {
    std::vector<KnownSize> sizes;
    const std::vector<Size> shape = trace_.ShapeOf(value);
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (!IsFixed(shape[axis]))
        sizes.push_back({shape[axis], absl::StrCat(Reference(value), ".shape[", axis, "]")});
    }
    return sizes;
  }

  void TakeTensor(int value, std::string_view name) {
    if (!held_.insert(value).second) return;  // it is given twice
    frame_.parameters.push_back({value, std::string(name), "Tensor", Reference(value)});
    if (device_ < 0) device_ = AddDerived(Reference(value) + ".device", "device");
    for (auto& [size, code] : VaryingSizes(value)) {
      if (HasName(size)) continue;
      const char* const own = size == trace_.batch()  ? "batch"
                              : code.ends_with("[0]") ? "count"
                                                      : "length";
      named_sizes_.push_back({size, Reference(AddDerived(code, own))});
    }
  }

  void TakeArguments() {
    for (int i = 0; i < std::ssize(call_.operands); ++i) {
      const std::string_view name = call_.argument_names[i];
      if (const auto* tensor = call_.operands[i].As<GraphOperand::Value>()) {
        TakeTensor(caller_->Reach(tensor->id), name);
      } else if (const Size size = trace_.Integers(frame_.node, i)[0];
                 !IsFixed(size) && !HasName(size)) {
        frame_.parameters.push_back(
            {NewValue(), std::string(name), "int", caller_->Reached(caller_->Integer(name, size))});
        named_sizes_.push_back({size, Reference(frame_.parameters.back().value)});
      }
    }
    for (int i = frame_.node + 1; caller_ == nullptr && i < call_.end; ++i) {
      const Graph::Node& node = trace_.node(i);
      if (IsInput(node)) TakeTensor(node.results[0], *node.operands[0].As<std::string>());
    }
  }

  // A branch sees what its block holds.
  bool Holds(int value) const {
    return held_.contains(value) || (owner_ != nullptr && owner_->caller_->Holds(value));
  }

  int Reach(int value) {
    if (Holds(value)) return value;
    if (owner_ == nullptr && caller_ != nullptr && caller_->Holds(value)) {
      const std::string& shared = trace_.graph().values()[value].shared_name;
      frame_.parameters.push_back(
          {value, shared.empty() ? "earlier" : shared, "Tensor", Reference(value)});
      held_.insert(value);
    } else {
      frame_.from_context.insert(value);
      flow_.reads_.try_emplace(value, Reads{now_}).first->second.last = now_;
    }
    return value;
  }

  std::string Reached(std::string code) {
    for (const int value : ReferencesIn(code)) Reach(value);
    return code;
  }

  void Add(Step step) {
    for (const int result : step.results) {
      held_.insert(result);
      tensors_.insert(tensors_.begin(), result);
    }
    frame_.steps.push_back(std::move(step));
  }

  void AddOp(const Graph::Node& node) {
    Step step = {CodeOfOp(trace_, now_, flow_.modules_, *this), node.results};
    Reached(step.op.code);
    Add(std::move(step));
    for (const int result : node.results) {
      if (!trace_.IsAuxiliaryLoss(result)) continue;
      Add({.op = {absl::StrCat("context.auxiliary_losses.append(", Reference(result), ")")},
           .acts = true});
    }
  }

  void AddCall(const Graph::Node& node) {
    Builder callee(flow_, now_, this);
    callee.Build();
    Step step = {.results = callee.frame_.results, .call = now_, .acts = true};
    if (node.kind == NodeKind::kCallback) {
      const int branch = callee.owner_->NewValue();
      callee.owner_->frame_.parameters.push_back(
          {.value = branch, .name = "branch", .type = "Branch", .branch = now_});
      if (!Holds(branch)) trace_.Refuse(now_, "a residual hands its branch to another component");
      step.op.code =
          absl::StrCat(Reference(branch), "(", callee.frame_.parameters[0].argument, ")");
    }
    Add(std::move(step));
  }

  Flow& flow_;
  const Trace& trace_;
  const Graph::Node& call_;
  Frame& frame_;
  Builder* caller_;
  Builder* owner_ = nullptr;  // of a branch: the residual, whose caller's code it is
  int now_ = 0;               // the node that is being added
  int device_ = -1;
  std::set<int> held_;
  std::vector<int> tensors_;  // that its steps have made, the latest first
  std::vector<KnownSize> named_sizes_;
};

Flow::Flow(const Trace& trace, Modules& modules)
    : trace_(trace),
      modules_(modules),
      next_value_(static_cast<int>(trace.graph().values().size())) {
  for (int node = 0; node < trace.node_count(); node = trace.node(node).end)
    Builder(*this, node, nullptr).Build();
  KeepInContext();
}

// The outermost function that has a value before it is first read stores it. A slot is used again
// once its value has been read for the last time, so that layers are alike.
void Flow::KeepInContext() {
  struct Store {
    int time, frame, value;
  };
  std::vector<Store> stores;
  for (const auto& [value, reads] : reads_) {
    const int source = trace_.graph().values()[value].node;
    Store store = {source, trace_.node(source).parent, value};
    for (const Graph::Node* call = &trace_.node(store.frame);
         call->parent >= 0 && call->end <= reads.first &&
         std::ranges::count(frames_[store.frame].results, value) > 0;
         call = &trace_.node(store.frame)) {
      store = {call->end - 1, call->parent, value};
    }
    if (trace_.node(source).name == "input") store.time = store.frame;
    stores.push_back(store);
  }
  std::ranges::stable_sort(stores, {}, &Store::time);

  std::map<std::string, int> busy_until;
  for (const auto& [time, node, value] : stores) {
    std::set<std::string> taken = {"model", "progress", "auxiliary_losses"};
    for (const auto& [slot, last] : busy_until) {
      if (last > time) taken.insert(slot);
    }
    const std::string& shared = trace_.graph().values()[value].shared_name;
    const std::string& slot = slots_[value] = FreeName(shared.empty() ? "carried" : shared, taken);
    busy_until[slot] = reads_[value].last;

    std::vector<Step>& steps = frames_[node].steps;
    const auto maker = std::ranges::find_if(
        steps, [&](const Step& step) { return std::ranges::count(step.results, value) > 0; });
    steps.insert(maker == steps.end() ? steps.begin() : maker + 1,
                 {.op = {.code = absl::StrCat("context.", slot, " = ", Reference(value)),
                         .operands = {{value, slot}}},
                  .acts = true,
                  .stores = true});
    for (int call = node; trace_.node(call).parent >= 0; call = trace_.node(call).parent) {
      std::ranges::find(frames_[trace_.node(call).parent].steps, call, &Step::call)->stores = true;
    }
  }
}

bool Flow::UsesContext(const Frame& frame) {
  return !frame.from_context.empty() || std::ranges::any_of(frame.steps, [](const Step& step) {
    return absl::StrContains(step.op.code, "context.");
  });
}

}  // namespace ablate::graph
