<!-- The lawn, its hedge, and the things that stand in the way. -->
<library>
  <particles name="firefly" life="2 4" speed="3 10" shape="square" size="1 2 1" color="none #e8ff90 #e8ff90 none"/>

  <!-- Turning by the golden angle spreads them evenly. -->
  <template name="prop" layer="main" x="{cos(self.place * 137.5) * 150 * sqrt(self.place + 1)}" y="{sin(self.place * 137.5) * 105 * sqrt(self.place + 1)}">
    <var name="place" value="0"/><sprite image="props.png" grid="40 40" anchor="0.5 0.78"/><collider circle="11"/>
  </template>
  <template name="toadstool" extends="prop">
    <sprite frame="3" emissive="true"/><collider circle="7"/><light radius="110" color="#50f0e0" intensity="0.7" shadows="false"/>
  </template>
  <template name="bush" layer="main"><sprite image="bush.png" grid="64 56" frame="{randint(0, 1)}" anchor="0.5 0.7"/></template>

  <template name="garden" layer="lawn">
    <sprite image="lawn.png" size="1536 1152" tiled="true"/>
    <entity layer="air"><emitter particles="firefly" box="1536 1152" rate="60" warm="true"/></entity>
    <repeat count="13" as="i"><entity extends="prop"><var name="place" value="{i + 1 + i // 2}"/><sprite frame="{i % 3}"/></entity></repeat>
    <repeat count="7" as="i"><entity extends="toadstool"><var name="place" value="{i * 3}"/></entity></repeat>
    <repeat count="144" as="i"><entity extends="bush" x="{i // 4 * 44 - 780 + i % 2 * 22}" y="{[-548, -514, 556, 590][i % 4] + random(-4, 4)}"/></repeat>
    <repeat count="62" as="i"><entity extends="bush" x="{[-758, 758][i % 2] + random(-5, 5)}" y="{i // 2 * 34 - 486}"/></repeat>
  </template>
</library>
