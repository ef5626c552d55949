#include "harness/model/parameters.h"

#include <algorithm>

#include "absl/log/check.h"
#include "harness/tensor/arena.h"
#include "harness/tensor/pass.h"

namespace ablate {
namespace {

constexpr int64_t kCacheLineFloats = 16;

double Draw(const Init& init, Random& random) {
  if (init.kind == Init::Kind::kNormal) return init.scale * random.Normal();
  if (init.kind == Init::Kind::kUniform) return init.scale * (2 * random.Uniform() - 1);
  return init.scale;
}

float* At(float* buffer, int64_t offset) { return buffer == nullptr ? nullptr : buffer + offset; }

}  // namespace

Parameter::operator Tensor() const {
  return index_ < 0 ? Tensor() : Pass::Current().parameters.at(index_);
}

Parameter ParameterStore::Declare(std::string name, const Shape& shape, Init init) {
  CHECK(std::ranges::find(entries_, name, &Entry::name) == entries_.end())
      << "two parameters are named " << name;
  Parameter parameter;
  parameter.index_ = std::ssize(entries_);
  entries_.push_back({std::move(name), shape, init, buffer_size_});
  count_ += shape.size();
  buffer_size_ += (shape.size() + kCacheLineFloats - 1) / kCacheLineFloats * kCacheLineFloats;
  return parameter;
}

void ParameterStore::Initialize(Random random) {
  values_ = Pages(buffer_size_);
  for (const Entry& entry : entries_) {
    Random stream = random.Fork(entry.name);
    for (float& value : values(entry)) value = Draw(entry.init, stream);
  }
}

void ParameterStore::Bind() const {
  Pass& pass = Pass::Current();
  CHECK(pass.arena().shape_only() || !values().empty()) << "the model is not initialised";
  pass.parameters.clear();
  for (const Entry& entry : entries_) {
    pass.parameters.emplace_back(Tensor::Borrowed(entry.shape, At(values().data(), entry.offset)));
  }
}

void ParameterStore::Bind(float* gradients) const {
  Bind();
  auto parameter = Pass::Current().parameters.begin();
  for (const Entry& entry : entries_) {
    const std::span memory(At(gradients, entry.offset), entry.shape.size());
    *parameter = Tensor(*parameter, Gradient::Into(memory));
    ++parameter;
  }
}

void ParameterStore::ZeroUnreachedGradients() {
  for (const Tensor& parameter : Pass::Current().parameters) parameter.gradient().ForAdding();
}

}  // namespace ablate
