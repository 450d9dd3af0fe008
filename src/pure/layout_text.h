/*
 * layout_text.h
 *		Layouts as text.  Pure.
 */
#ifndef SNOWFLAKE_LAYOUT_TEXT_H
#define SNOWFLAKE_LAYOUT_TEXT_H

#include "pure/layout_advice.h"

extern bool layout_parse(const char *text, Layout *layout, Cause *cause);
extern void layout_format(const Layout *layout, char text[MAX_LAYOUT_TEXT]);

#endif
