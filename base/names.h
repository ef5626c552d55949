#ifndef BASE_NAMES_H_
#define BASE_NAMES_H_

#include <span>
#include <string>
#include <string_view>

namespace ablate {

// "unknown variant 'ropr'; did you mean 'rope'?", where `noun` is "variant". When nothing is near
// and the valid names are few, it lists them instead.
std::string UnknownName(std::string_view noun, std::string_view name,
                        std::span<const std::string> valid);

// Quoted, if a shell would read it as anything but one word.
std::string ShellWord(std::string_view word);

}  // namespace ablate

#endif  // BASE_NAMES_H_
