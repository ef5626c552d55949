#ifndef BASE_PROCESS_STOPWATCH_H_
#define BASE_PROCESS_STOPWATCH_H_

namespace ablate {

// Wall-clock time since construction, less any that the process spent suspended, as by Ctrl-Z.
class Stopwatch {
 public:
  double seconds() const { return Now() - start_; }

 private:
  static double Now();

  double start_ = Now();
};

}  // namespace ablate

#endif  // BASE_PROCESS_STOPWATCH_H_
