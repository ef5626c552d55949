#ifndef VARIANTS_FAMILY_COMMON_H_
#define VARIANTS_FAMILY_COMMON_H_

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "harness/huggingface/family.h"

// What the families share.
namespace ablate {

// Our name for one of transformers' activations, which the field `field` chose.
std::string ReadActivation(ConfigFields& fields, std::string_view field, std::string_view theirs);

// Their name for the model's activation, or `fallback` if they lack it.
std::string_view WriteActivation(const Model& model, std::string_view fallback);

// The columns of a matrix, or `fallback` if the model lacks it.
int64_t Columns(const Model& model, std::string_view matrix, int64_t fallback);
int64_t HiddenWidth(const Model& model);  // of the feed-forward

// √width if the slot's component multiplies its table by that, and otherwise 1.
double TableScale(const Model& model, Slot slot);

bool TiesOutput(const Model& model);

// The links of a decoder's tables. Ours may be scaled on the way in and not on the way out, so this
// returns the factor for the final norm that makes up for it. `their_scale` multiplies their
// inputs.
double LinkTables(const Model& model, std::string_view table, std::vector<TensorLink>& links,
                  double their_scale = 1);

// The first layer that has this kind in the slot, or else layer 0.
int64_t FirstLayerWith(const Model& model, Slot slot, std::string_view kind);

// Of the component that `keys` has in `slot`.
void SetOption(Json& keys, std::string_view slot, std::string_view option, Json value);

// "decoder.LAYER.NAME"
std::string InLayer(int64_t layer, std::string_view name);

// ModelFamily::normalize, for what every family absorbs or ignores.
void NormalizeCommon(Slot slot, const Model& model, Json& component);

void Clear(Json& component, std::initializer_list<std::string_view> options);

}  // namespace ablate

#endif  // VARIANTS_FAMILY_COMMON_H_
