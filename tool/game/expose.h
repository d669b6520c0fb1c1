/* Makes the Vulkan loader of the programs that we start take the layer that lies beside this command. */
#pragma once

/* Changes our environment. Other copies of the layer are hidden, and all other layers stay. Fails if the
 * layer is not there. */
void expose_layer(void);
