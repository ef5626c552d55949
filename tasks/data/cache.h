#ifndef TASKS_DATA_CACHE_H_
#define TASKS_DATA_CACHE_H_

#include <string>

namespace ablate {

// Where fetched data, converted data and fitted tokenizers are kept: $ABLATE_DATA_CACHE, or else
// ablate/data in the user's cache folder. It may not exist yet.
std::string DataCacheFolder();

}  // namespace ablate

#endif  // TASKS_DATA_CACHE_H_
