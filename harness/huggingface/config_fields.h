#ifndef HARNESS_HUGGINGFACE_CONFIG_FIELDS_H_
#define HARNESS_HUGGINGFACE_CONFIG_FIELDS_H_

#include <cstdint>
#include <initializer_list>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "harness/config/node.h"
#include "harness/config/options.h"

namespace ablate {

// The fields of a config.json. A name such as "rope_scaling.factor" reaches into an object, and
// null counts as absent. The first fault sets status(), and reading goes on with the fallback.
class ConfigFields {
 public:
  explicit ConfigFields(const Node& config) : config_(config) {}

  bool Has(std::string_view name);     // and not as an empty list or object
  bool IsNull(std::string_view name);  // written so

  int64_t Count(std::string_view name, int64_t fallback, double least = 1, double most = 1 << 22);
  double Real(std::string_view name, double fallback, double least, double most);
  bool Bool(std::string_view name, bool fallback);
  std::string Text(std::string_view name, std::string_view fallback);
  std::vector<std::string> Texts(std::string_view name);

  // For fields that do not change the model.
  void Ignore(std::initializer_list<std::string_view> names);

  // For a field that changes the model in a way that we lack. If `key` is given, a suite that sets
  // that key of `model` itself may use the file all the same.
  void Refuse(std::string_view name, std::string_view why, std::string_view key = "");

  const absl::Status& status() const { return status_; }
  const std::map<std::string, absl::Status>& refusals() const { return refusals_; }  // by key
  std::vector<std::string> Unread() const;

 private:
  const Node* Find(std::string_view name);
  Node Checked(const OptionSpec& spec, Node fallback);

  const Node& config_;
  std::set<std::string> read_;
  absl::Status status_;
  std::map<std::string, absl::Status> refusals_;
};

}  // namespace ablate

#endif  // HARNESS_HUGGINGFACE_CONFIG_FIELDS_H_
