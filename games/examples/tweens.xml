<!-- Tweens: easings side by side, a sequence, and ping-pong. -->
<game title="Tweens" size="960 600" background="#171a33">
  <var name="easings" value="['linear', 'in_cubic', 'out_cubic', 'in_out_sine', 'out_back', 'out_elastic', 'out_bounce']"/>
  <template name="caption"><text size="18" fill="#8b98c4"/></template>

  <scene name="main">
    <repeat count="7" as="i">
      <entity y="{50 + i * 44}">
        <entity extends="caption" x="60"><text value="{game.easings[i]}" align="left"/></entity>
        <entity x="480"><shape box="480 4" corner="2" fill="#2c3260"/></entity>
        <entity tags="runner" x="240">
          <shape circle="14" fill="hsl({170 + i * 32} 85% 68%)"/>
          <on event="timer" after="0.5" every="2">
            <tween name="self.x" to="720 if self.x lt 480 else 240" seconds="1.5" ease="{game.easings[i]}"/>
          </on>
        </entity>
      </entity>
    </repeat>

    <!-- A tween with `wait` holds the rule, and a tick rule starts again when it ends. -->
    <entity name="box" x="160" y="490">
      <shape box="56 56" corner="10" fill="#4cc9f0"/>
      <on event="tick">
        <tween name="self.angle" by="180" seconds="1" ease="in_out"/>
        <tween name="self.x" to="440" seconds="1" ease="in_out" wait="true"/>
        <tween name="self.y" to="400" seconds="0.3" ease="out" wait="true"/>
        <tween name="self.shape.fill" to="'#ffd166'" seconds="0.6"/>
        <tween name="self.y" to="490" seconds="0.7" ease="out_bounce" wait="true"/>
        <tween name="self.shape.fill" to="'#4cc9f0'" seconds="1"/>
        <tween name="self.x" to="160" seconds="1" ease="in_out_back" wait="true"/>
      </on>
    </entity>
    <entity extends="caption" x="300" y="556"><text value="A sequence"/></entity>

    <entity name="heart" x="720" y="470">
      <shape path="M0,36 C-70,-10 -26,-54 0,-20 C26,-54 70,-10 0,36Z" fill="#c2407a"/>
      <on event="start">
        <tween name="self.scale" to="1.5" seconds="0.5" ease="in_out_sine" pingpong="true" loop="true"/>
        <tween name="self.shape.fill" to="'#ff7fa3'" seconds="0.5" pingpong="true" loop="true"/>
      </on>
    </entity>
    <entity extends="caption" x="720" y="556"><text value="Ping-pong"/></entity>
  </scene>

  <test name="easings part on the way, and arrive together">
    <wait seconds="1.25"/>
    <expect that="all('runner')[1].x lt all('runner')[0].x lt all('runner')[2].x"/>
    <wait seconds="1"/>
    <each of="runner" as="one"><expect that="round(one.x) == 720"/></each>
  </test>
  <test name="the box slides before it jumps, and the heart comes back">
    <wait seconds="1"/>
    <expect that="round(box.x) == 440 and box.y == 490 and round(heart.scale, 2) == 1"/>
    <wait seconds="0.3"/>
    <expect that="round(box.y) == 400 and heart.scale gt 1.2"/>
  </test>
</game>
