#ifndef HARNESS_MODEL_SITE_H_
#define HARNESS_MODEL_SITE_H_

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "harness/model/config.h"
#include "harness/model/parameters.h"
#include "harness/model/slots.h"
#include "harness/tensor/graph.h"
#include "harness/tensor/pass.h"

namespace ablate {

// A component inside another. Calling it runs its Forward, under its name in profiles.
template <typename T>
class Part {
 public:
  Part() = default;
  explicit Part(std::unique_ptr<T> component) : component_(std::move(component)) {}

  template <typename... Arguments>
  auto operator()(Arguments&&... arguments) const {
    const ProfileZone zone(SlotName(T::kSlot));
    try {
      if (IsRecording()) return RecordForward(arguments...);
      return std::as_const(*component_).Forward(std::forward<Arguments>(arguments)...);
    } catch (ShapeError& error) {
      if (error.slot.empty()) error.slot = SlotName(T::kSlot);
      throw;
    }
  }

  explicit operator bool() const { return component_ != nullptr; }
  T* get() const { return component_.get(); }
  T* operator->() const { return get(); }

 private:
  template <typename First, typename... Rest>
  auto RecordForward(const First& first, Rest&... rest) const {
    const CallArgument argument = {std::is_same_v<First, Indices> ? "ids" : "x", first};
    return RecordCall(component_->callee, "forward", {argument}, [&] {
      auto result = std::as_const(*component_).Forward(first, Recorded(rest)...);
      (ShareNames(rest), ...);
      return result;
    });
  }

  // A residual's branch goes back into its caller.
  template <typename Other>
  static decltype(auto) Recorded(Other& other) {
    ShareNames(other);
    if constexpr (std::is_invocable_v<Other&, const Tensor&>) {
      return [&other, owner = Graph::Current()->call()](const Tensor& x) {
        Graph::Current()->BeginCallback(owner, x);
        Tensor result = other(x);
        Graph::Current()->EndCall({&result, 1});
        return result;
      };
    } else {
      return (other);
    }
  }

  static void ShareNames(const auto& other) {
    if constexpr (requires { other.ShareNames(); }) other.ShareNames();
  }

  std::unique_ptr<T> component_;
};

// What the sites of one model share.
struct Blueprint {
  ModelConfig config;
  TaskShape task;
  ParameterStore parameters;
  Part<Initializer> initializer;
  Part<Embedding> embedding;
  Part<Position> position;
  std::vector<const ComponentKind*> kinds_used;
  std::set<const Choice*> choices_used;
  bool decodes_stepwise = true;
  bool has_position_tables = false;
  absl::Status status;  // the first objection
};

// The sizes that a component builds to. A parent may change them for its parts.
struct Dims {
  int64_t width, heads, head_width, ffn_width;
};

// A place in a model under construction: what a component's constructor may know and do.
class Site {
 public:
  explicit Site(Blueprint& blueprint);

  // The place below this one. Parameters are named by their path, and equal names get equal first
  // values, so use the baseline's names for what a variant shares with it.
  Site operator/(std::string_view name) const;

  Site InStack(Side side) const;
  Site InLayer(int64_t layer) const;
  Site WithDims(const Dims& other) const;
  Site WithWidth(int64_t width) const;

  const std::string& path() const { return path_; }
  const ModelConfig& config() const { return blueprint_->config; }
  const TaskShape& task() const { return blueprint_->task; }
  Side side() const { return side_; }
  int64_t layer() const { return layer_; }  // from 0; -1 outside the layers
  bool causal() const { return side_ == Side::kDecoder; }
  bool reads_encoder() const {
    return causal() && config().architecture == Architecture::kEncoderDecoder;
  }

  // The rows for a trained table by position: the task's longest length. Asking marks the model,
  // so that reports can flag scores which use untrained rows.
  int64_t PositionTableRows() const;

  Parameter Declare(std::string_view name, const Shape& shape, Init init) const;
  Init MatrixInit(Role role, int64_t fan_in) const;
  Init OutputInit(Role role, int64_t fan_in) const;  // for the last matrix, if it is not tied

  // √width, by which a table that is stored small is multiplied. Under muP, that of the base width.
  double TableScale() const;
  // For the product of a query and a key: 1 / √key_width, or under muP 4 / key_width.
  double ScoreScale(int64_t key_width) const;

  // Builds the component that the configuration chooses for T's slot in this layer.
  template <typename T>
  Part<T> Make(std::string_view name) const {
    return Make<T>(name, Chosen(T::kSlot));
  }
  template <typename T>
  Part<T> Make(std::string_view name, const Choice& choice) const {
    const Site site = *this / name;
    std::unique_ptr<T> component(static_cast<T*>(site.Build(T::kSlot, choice).release()));
    const ComponentKind& kind = *FindComponentKind(T::kSlot, choice.kind);
    component->callee = {component.get(), SlotName(T::kSlot), kind.name, kind.summary, site.path()};
    return Part<T>(std::move(component));
  }

  // The model's own. There is no embedding if the inputs are real vectors.
  const Embedding* embedding() const { return blueprint_->embedding.get(); }
  Position& position() const { return *blueprint_->position.get(); }

  // Objections, after which the model is never run, so a constructor may return unfinished.
  void NotApplicable(std::string_view reason) const;  // no meaning in this architecture or task
  void Reject(std::string_view reason) const;         // options or sizes that cannot work

  // NotApplicable under muP: always, or only if the depth is not the base's.
  void LacksMupForm(std::string_view component) const;
  void LacksMupFormInDepth(std::string_view component) const;

  Dims dims;

  // What a parent tells its parts.
  int64_t key_heads = 0;         // a hook: attention's heads of keys and values
  int64_t window = 0;            // a position scheme: that attention's window, or 0
  Slot sublayer = Slot::kMixer;  // a residual: what it stands around

 private:
  const Choice& Chosen(Slot slot) const;
  std::unique_ptr<Component> Build(Slot slot, const Choice& choice) const;

  Blueprint* blueprint_;
  std::string path_;
  Side side_;
  int64_t layer_ = -1;
};

}  // namespace ablate

#endif  // HARNESS_MODEL_SITE_H_
