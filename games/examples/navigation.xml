<!-- Navigators: a squad goes where you click, a fox chases a hare, and all of them use the holes that you carve. -->
<game title="Navigation" size="960 600" background="#171a33">
  <control name="send" keys="mouse_left"/>
  <control name="dig" keys="mouse_right"/>
  <material name="wall" fill="#3a3f66" stroke="#8b98c4" stroke_width="2"/>
  <material name="border" fill="#262a4c" carvable="false"/>
  <particles name="trail" life="1" speed="0" size="6 0"/>
  <particles name="ping" life="0.5" speed="0" shape="ring" size="10 70"/>
  <template name="agent">
    <shape points="11,0 -8,8 -4,0 -8,-8"/><navigator radius="12"/><face speed="720"/>
    <emitter particles="trail" rate="20" tint="{self.shape.fill}"/>
  </template>
  <template name="scout" extends="agent">
    <shape fill="#35c4ff"/><navigator speed="170"/>
    <on event="press" control="send"><navigate x="{mouse_x()}" y="{mouse_y()}"/></on>
    <on event="unreachable"><tween name="self.scale" to="1.6" seconds="0.12" pingpong="true"/></on>
  </template>

  <scene name="main">
    <entity><terrain material="border" path="M0,0H960V600H0Z M16,16V550H944V16Z"/></entity>
    <entity><terrain material="wall" path="M220,16H250V400H220Z M380,150H410V550H380Z M520,130H800V160H520Z"/></entity>
    <entity x="560" y="330"><terrain material="wall" spline="-60,-40 30,-70 60,20 -20,70"/></entity>
    <!-- A room with no door -->
    <entity x="790" y="390"><terrain material="wall" path="M-90,-90H90V90H-90Z M-66,-66V66H66V-66Z"/></entity>
    <repeat count="9" as="i"><entity extends="scout" x="{80 + i % 3 * 34}" y="{90 + i // 3 * 34}"/></repeat>
    <entity name="hare" extends="agent" x="620" y="220">
      <shape fill="#fff3dc"/><navigator flee="fox" speed="150" safety="220"/>
    </entity>
    <entity name="fox" extends="agent" x="480" y="70">
      <shape fill="#ff8a3d"/><navigator chase="hare" speed="110" distance="26"/>
      <on event="arrived">
        <burst particles="ping" count="1"/><set name="hare.x" to="120"/><set name="hare.y" to="480"/>
      </on>
    </entity>
    <on event="press" control="send"><burst particles="ping" count="1" x="{mouse_x()}" y="{mouse_y()}"/></on>
    <on event="press" control="dig"><carve circle="34" x="{mouse_x()}" y="{mouse_y()}"/></on>
    <entity layer="hud" x="480" y="575">
      <text value="Click to send the blue squad. Right-click to carve. The fox chases, and the hare flees." size="18"/>
    </entity>
  </scene>

  <test name="the squad gets into the closed room once a door is carved">
    <point x="790" y="390"/><press control="send"/><wait seconds="1"/>
    <expect that="path_length(120, 120, 790, 390, 12) == -1 and distance(fox, hare) gt 100"/>
    <point x="790" y="312"/><press control="dig"/>
    <let name="first" to="all('scout')[0]"/><wait until="hypot(first.x - 790, first.y - 390) lt 60" seconds="12"/>
    <expect that="hypot(first.x - 790, first.y - 390) lt 60"/>
  </test>
</game>
