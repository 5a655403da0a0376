<!-- Key frames: the layers of an SVG file blend into each other, and four fields restyle them. -->
<game title="Key frames" size="960 600" background="#171a33">
  <control name="flash" keys="space mouse_left"/>
  <template name="caption"><text size="18" fill="#8b98c4"/></template>
  <template name="jelly" y="430"><drawing file="parts/jellyfish.svg"/><animation clip="swim" fps="2"/></template>

  <scene name="main">
    <!-- A star, a moon and a heart: concave outlines with different nodes. Naming a frame twice holds it. -->
    <entity name="charm" x="480" y="160">
      <drawing file="parts/charm.svg"/>
      <animation clip="turn" fps="1.5"><clip name="turn" frames="0 0 1 1 2 2"/></animation>
    </entity>
    <entity extends="caption" x="160" y="160"><text value="Three layers, blended"/></entity>
    <entity extends="caption" x="800" y="160"><text value="Space for a flash"/></entity>

    <entity name="plain" extends="jelly" x="120"/>
    <entity extends="jelly" x="300"><drawing tint="#70ffc0"/></entity>
    <entity extends="jelly" x="480"><drawing silhouette="#ffd166"/></entity>
    <entity extends="jelly" x="660"><drawing outline="2"/></entity>
    <entity extends="jelly" x="840"><drawing wobble="4"/></entity>
    <repeat count="5" as="i">
      <entity extends="caption" x="{120 + i * 180}" y="550">
        <text value="{['as drawn', 'tint', 'silhouette', 'outline', 'wobble'][i]}"/>
      </entity>
    </repeat>
    <on event="press" control="flash">
      <set name="charm.drawing.silhouette" to="'white'"/><tween name="charm.drawing.silhouette" to="'none'" seconds="0.5"/>
    </on>
  </scene>

  <test name="the charm goes through its layers, and round again">
    <wait seconds="1.5"/><expect that="frame_of(charm) == 1"/>
    <wait seconds="1.5"/><expect that="frame_of(charm) == 2"/>
    <wait seconds="1.5"/><expect that="frame_of(charm) == 0"/>
  </test>
</game>
