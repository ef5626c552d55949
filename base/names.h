#ifndef BASE_NAMES_H_
#define BASE_NAMES_H_

#include <span>
#include <string>
#include <string_view>

namespace ablate {

// "unknown variant 'ropr'; did you mean 'rope'?", where `noun` is "variant". A name is near
// within one edit for each three letters. When none is and the valid ones are few, it lists them.
std::string UnknownName(std::string_view noun, std::string_view name,
                        std::span<const std::string> valid);

// Quoted, if a shell would read it as anything but one word.
std::string ShellWord(std::string_view word);

}  // namespace ablate

#endif  // BASE_NAMES_H_
