//! `uses nothing in`, and the depth of the stack.
