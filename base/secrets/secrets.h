#ifndef BASE_SECRETS_SECRETS_H_
#define BASE_SECRETS_SECRETS_H_

#include <map>
#include <span>
#include <string>
#include <string_view>

namespace ablate {

// Whether a variable, a flag or a setting holds a password or the like, as HF_TOKEN and --api-key
// do and --eos-token and --sort-key do not.
bool IsSecret(std::string_view name, std::string_view value);

// The secrets in a command and in this process's environment: values with such names, passwords in
// URLs, and the well-known shapes of tokens.
class Secrets {
 public:
  explicit Secrets(std::span<const std::string> command);

  // With *** for each.
  std::string Hide(std::string_view text) const;

 private:
  void Add(std::string_view value);
  void AddFrom(std::string_view text);

  std::map<std::string, std::string> replacements_;
};

}  // namespace ablate

#endif  // BASE_SECRETS_SECRETS_H_
