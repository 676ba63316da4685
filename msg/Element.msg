# One element of a sequence.
string name
string kind    # the first that it has of animate, translate, rotate, cue, say, sound and action
float64 start  # seconds
float64 stop   # infinite if its loops are endless
int64 loops    # -1 for endless
