#ifndef TASKS_TOKENIZERS_HUGGING_FACE_H_
#define TASKS_TOKENIZERS_HUGGING_FACE_H_

#include "harness/task/task.h"
#include "tasks/tokenizers/tokenizer.h"

namespace ablate {

// The tokenizer.json and tokenizer_config.json with which transformers gives the same ids.
TokenizerFiles HuggingFaceFiles(const Tokenizer& tokenizer);

}  // namespace ablate

#endif  // TASKS_TOKENIZERS_HUGGING_FACE_H_
