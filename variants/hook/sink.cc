// Attention sinks (OpenAI 2025, gpt-oss): a trained score for each head joins the softmax and has
// no value, so a head's weights may sum to less than 1.

#include "harness/model/component.h"

namespace ablate {
namespace {

class Sink final : public AttentionHook {
 public:
  Sink(const Site& site, const Options&)
      : sinks_(site.Declare("sinks", {site.dims.heads}, Init::Constant(0))) {}

  OnScores on_scores() const override { return OnScores::kAddsTerms; }

  // Two sinks weigh as much as one at their log-sum-exp.
  void AddTerms(ScoreTerms& terms, const AttentionInputs&, Context&) const override {
    terms.sinks = terms.sinks ? terms.sinks + Apply(Function::kSoftplus, sinks_ - terms.sinks)
                              : Tensor(sinks_);
  }

 private:
  Parameter sinks_;
};

const bool kRegistered = Register<Sink>(
    {.name = "sink", .summary = "A trained score with no value joins each softmax."});

}  // namespace
}  // namespace ablate
