// Keeps the device and the interpreter in step, and compares them.
#pragma once

#include <heddle/runtime/host_array.hpp>

#include <heddle/runtime/view_ref.hpp>

#include "interpreter.hpp"

namespace heddle::oracle {

/// Gives a whole field or a scalar the same cells in both.
void write_both(Interpreter& interpreter, const ViewRef& whole, const Cells& cells);

void write_both_async(Interpreter& interpreter, const ViewRef& whole, const Cells& cells);
std::vector<Bits> values_downloaded(const ViewRef& whole, const HostRef& block);
std::vector<Bits> values_on_device(const ViewRef& whole);
std::vector<Bits> values_in(Interpreter& interpreter, const ViewRef& whole);

/// The same bits, or both NaN.
bool same_value(Type type, Bits a, Bits b);
/// The first few cells that are not the same; empty if there are none.
std::string differences(const ViewRef& whole, const std::vector<Bits>& got,
                        const std::vector<Bits>& expected);
/// No value fills nine tenths of the field, and at least half of it is finite.
bool is_lively(Type type, const std::vector<Bits>& values);

}  // namespace heddle::oracle
